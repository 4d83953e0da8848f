"""Sentences, their corrections and edits, and their files."""
