"""Accuracy on fresh problems, and the cache of what has been measured."""
