"""Speed and memory beside the PyPI package `dnc`."""
