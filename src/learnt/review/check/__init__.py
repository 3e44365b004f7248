"""Path and content guards, applied to a diff."""
