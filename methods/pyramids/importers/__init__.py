"""Brings the files of the Pyramid method into a study: plans everything, and then writes."""
