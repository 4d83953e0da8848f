"""Codebook coding: people and models give codes from a codebook that grows as they work."""
