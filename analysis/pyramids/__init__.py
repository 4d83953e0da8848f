"""Scores of summaries by their content units. Imports no Django."""
