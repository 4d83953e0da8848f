"""A reader for each annotation tool's exports. `tool_exports.py` says which one a file goes to."""
