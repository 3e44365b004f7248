"""Where the work stands on a branch, as Markdown that a person or any agent can pick up."""
