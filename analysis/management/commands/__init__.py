"""The commands that print and export a study's results."""
