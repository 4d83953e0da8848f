"""QAEval: questions about a reference, answered from a summary."""
