"""The host names by which a browser reaches a server on its own machine."""

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
