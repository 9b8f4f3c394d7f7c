"""The version that reports, model files and cache keys carry."""

VERSION = "0.1.0"
