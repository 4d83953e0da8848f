"""Scores on questions that have a right answer, which luck does not raise. Imports no Django."""
