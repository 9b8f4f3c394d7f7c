"""Age norms: arrays in, arrays out."""
