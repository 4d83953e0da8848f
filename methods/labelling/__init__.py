"""Labelling: recipes that need nothing but a form."""
