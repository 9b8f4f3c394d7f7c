"""Bytes to a DataFrame, with one reader for each file format."""
