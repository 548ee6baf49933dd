"""Builds the book from a checkout, and refreshes what the repository ships."""
