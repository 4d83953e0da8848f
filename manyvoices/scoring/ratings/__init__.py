"""Scores systems against the distributions of people's ratings. Imports no Django."""
