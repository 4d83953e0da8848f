"""Computes the results of `form` stages."""
