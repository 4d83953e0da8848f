"""What was asked and answered: stages, items, assignment, task types and snapshots."""
