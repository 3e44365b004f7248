"""Plays the browser steps of QA into a captioned video and GIF, with no model."""
