"""Reads users' files safely, whatever their format, and writes files atomically."""
