"""Scores systems against the distribution of people's answers. Imports no Django."""
