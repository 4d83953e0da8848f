"""Scores systems' answers against the clusters of people's free answers."""
