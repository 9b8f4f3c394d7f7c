"""The analysis behind `faceperc.compare_groups`."""
