"""The analysis behind `faceperc.run_study`."""
