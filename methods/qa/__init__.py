"""QAEval: questions are written about a reference, and answered from a system's summary."""
