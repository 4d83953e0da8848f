"""A stage's own data: its settings, state, items, sample and progress, read and written."""
