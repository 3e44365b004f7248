"""Runs a project's own checks, scores them and keeps the results."""
