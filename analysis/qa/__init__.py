"""QAEval's scores, of a study and of a table. Imports no Django."""
