"""Labelling has only recipes. The core measures its agreement."""
