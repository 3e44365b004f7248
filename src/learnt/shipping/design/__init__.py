"""Compares a page with its design, and has an agent close the gap."""
