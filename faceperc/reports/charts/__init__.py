"""Altair charts. Each refers to its data by name, and never holds a DataFrame."""
