"""What the item analyses share: usable responses, the answer key, cached fits and totals."""
