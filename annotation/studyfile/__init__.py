"""Reads, loads and writes study files, and finds the recipes that methods offer."""
