"""Brings files of judgements that were collected elsewhere into a study."""
