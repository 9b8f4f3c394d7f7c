"""The analysis behind `faceperc.score`."""
