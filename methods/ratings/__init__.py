"""Ratings: scores systems against the distribution of people's answers on a form."""
