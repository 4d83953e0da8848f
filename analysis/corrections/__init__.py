"""Scores of corrections: MaxMatch counts, and the results made from them."""
