"""The default seed: the same input gives the same output."""

DEFAULT_SEED = 2020
