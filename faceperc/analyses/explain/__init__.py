"""The analysis behind `faceperc.explain`."""
