"""Other memories and other tasks, from a survey of memory networks. None is the paper's model."""
