"""Automatic scores of texts against references."""
