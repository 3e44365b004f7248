"""Workstreams on other machines. Temporal carries the orders, and the git remote the code."""
