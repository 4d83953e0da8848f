"""Reads judgements that were collected elsewhere. Imports no Django."""
