"""What a repository's own history teaches: one reader of `git log`, and one module per kind of pattern."""

DEFAULT_COMMITS = 200
