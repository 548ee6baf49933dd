"""The curriculum trainer, its optimisers and its progress bar."""
