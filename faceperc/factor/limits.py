"""The limit on factors, in a module that options can import without numpy."""

MAX_FACTORS = 10
