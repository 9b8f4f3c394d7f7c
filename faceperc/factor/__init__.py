"""Factor analysis of binary items: arrays in, arrays out."""
