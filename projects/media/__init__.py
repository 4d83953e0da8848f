"""Checks the pictures and sounds of items, and removes their metadata."""
