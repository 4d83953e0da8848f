"""Automatic scores of texts against references. Imports no Django."""
