"""Answering review bots with evidence, and learning their false alarms."""
