"""Computes a study's results from its records, without touching the database."""
