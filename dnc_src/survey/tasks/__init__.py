"""The survey's tasks. Each is posed as the paper's are: pairs of labels in, pairs of labels out."""
