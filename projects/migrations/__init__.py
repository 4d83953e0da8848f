"""The database migrations of the projects app."""
