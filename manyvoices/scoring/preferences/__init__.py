"""Outputs to compare: making their pairs, and what guides the choice of pairs."""
