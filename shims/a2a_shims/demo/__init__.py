"""`a2a-sidecar demo`."""
