"""`adapt_norms`: a model, moved to the level and the spread of a lab's own controls."""
