"""This app's commands, and their shared base class."""
