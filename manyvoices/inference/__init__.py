"""Turns statistics into reported results: intervals, paired tests, rankings and formats."""
