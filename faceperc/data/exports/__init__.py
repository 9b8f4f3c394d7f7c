"""One module for each experiment program, which recognises its export and finds the trials."""
