"""Reviewing a change. Selection, merging, scoring and policy are code; models only read and report."""
