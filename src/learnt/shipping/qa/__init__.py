"""Tries acceptance criteria on the running thing. A model writes the checks; code judges them."""
