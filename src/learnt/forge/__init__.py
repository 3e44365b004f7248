"""GitHub, through the `gh` command and the login that it already has."""
