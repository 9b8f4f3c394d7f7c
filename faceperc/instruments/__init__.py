"""Published instruments as data: their models, limits and simulators, in one registry."""
