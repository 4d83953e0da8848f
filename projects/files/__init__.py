"""Reads files as people save them. Imports no Django."""
