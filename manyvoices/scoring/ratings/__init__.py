"""Scores systems against the distributions of people's ratings."""
