"""Brings DUCView's files, and tables of units and votes, into a study."""
