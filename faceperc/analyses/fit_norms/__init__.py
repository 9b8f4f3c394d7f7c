"""The analysis behind `faceperc.fit_norms`."""
