"""The analysis behind `faceperc.calibrate`."""
