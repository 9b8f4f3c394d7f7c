"""The analysis behind `faceperc.lookup_tables`."""
