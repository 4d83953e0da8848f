"""Scores and difficulty of word-grouping games. Imports no Django."""
