"""Template tags and filters that format results."""
