"""The analysis behind `faceperc.compare_cases`."""
