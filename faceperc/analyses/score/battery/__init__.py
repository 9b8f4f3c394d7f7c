"""What `score` adds for several tests: their correlations, and each person's profile."""
