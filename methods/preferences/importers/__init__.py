"""Imports votes on pairs into a `pairwise` stage, and its outputs if it needs them."""
