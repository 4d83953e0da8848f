"""Compares, segments and embeds text, and formats it for messages."""
