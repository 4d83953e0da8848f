"""Brings judgements that were collected elsewhere into a study."""
