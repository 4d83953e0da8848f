"""Reads users' tables from CSV, JSON and workbooks."""
