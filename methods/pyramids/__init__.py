"""Pyramids: people find content units in references, and mark summaries against them."""
