"""A short form of an item test."""
