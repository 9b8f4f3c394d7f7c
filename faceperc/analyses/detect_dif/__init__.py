"""The analysis behind `faceperc.detect_dif`."""
