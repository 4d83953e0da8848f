"""This app's management commands."""
