"""The database engine for PostgreSQL. Django looks for it in a module named `base`."""
