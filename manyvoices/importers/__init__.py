"""Reads judgements that were collected elsewhere, from tables and from other tools' exports."""
