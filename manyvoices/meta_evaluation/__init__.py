"""How far a metric can be trusted to track people (Deutsch, Dror and Roth, TACL 2021)."""
