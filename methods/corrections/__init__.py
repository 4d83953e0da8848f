"""Corrections: people correct sources and systems' outputs, which gives closest golds."""
