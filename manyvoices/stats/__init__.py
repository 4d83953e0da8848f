"""Arrays to numbers. Imports no Django."""
