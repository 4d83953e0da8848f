"""The files that a paper and its data release need."""
