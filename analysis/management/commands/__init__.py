"""The commands that compute, export and verify results."""
