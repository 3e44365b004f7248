"""Workstreams built side by side in worktrees, and merged one at a time."""
