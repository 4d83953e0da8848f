"""Content units of summaries, and their files. Imports no Django."""
