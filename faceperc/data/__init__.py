"""A DataFrame to a `ReadPlan`, and by that plan to typed arrays of people and responses."""
