"""An export as data: its tables, reading it back, and rebuilding its study."""
