"""Bonuses and payments."""
