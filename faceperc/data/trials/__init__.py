"""One row a trial to one row a person, for every layout that `exports` finds."""
