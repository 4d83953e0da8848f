"""The commands that create, load, fill and run a study."""
