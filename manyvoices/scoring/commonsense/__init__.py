"""Free answers, their clusters and systems' predictions. Imports no Django."""
