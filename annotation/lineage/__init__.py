"""Keeps derived data in step with its source: snapshots, later stages' items and cached results."""
