"""The analysis behind `faceperc.simulate`."""
