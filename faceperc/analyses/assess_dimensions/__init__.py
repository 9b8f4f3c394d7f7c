"""The analysis behind `faceperc.assess_dimensions`."""
