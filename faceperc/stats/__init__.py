"""General statistics on arrays: the sampler, intervals, regression and single-case tests."""
