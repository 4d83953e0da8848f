"""A package for each annotation method: its declaration, commands, scores and file formats."""
