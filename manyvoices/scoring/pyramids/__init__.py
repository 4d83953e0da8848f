"""Pyramids of summary content units: their scores and their files."""
