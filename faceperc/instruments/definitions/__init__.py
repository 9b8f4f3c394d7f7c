"""One module for each published instrument."""
