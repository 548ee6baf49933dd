"""A trained network on a graph of your own: reading the file, answering, tracing and drawing."""
