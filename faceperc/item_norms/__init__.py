"""Engine: age norms from item responses, on the EM engine and the terms of the norm model."""
