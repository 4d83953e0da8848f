"""Agreement and disagreement on one variable, from a study or a table."""
