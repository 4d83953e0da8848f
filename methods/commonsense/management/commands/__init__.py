"""The method's commands that work on files, with no study."""
