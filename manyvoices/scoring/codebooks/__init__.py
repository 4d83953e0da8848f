"""Codebooks: their codes, how they change, and their files."""
