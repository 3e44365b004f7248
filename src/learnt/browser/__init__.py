"""A real browser on an app that is served on loopback."""
