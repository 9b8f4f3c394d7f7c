"""Estimates of θ from response patterns and from totals."""
