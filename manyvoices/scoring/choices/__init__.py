"""Scores for questions that have a right answer, and tests against guessing."""
