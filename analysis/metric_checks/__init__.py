"""Checks how well automatic metrics track the scores that annotators gave."""
