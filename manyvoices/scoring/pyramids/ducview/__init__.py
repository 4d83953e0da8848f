"""DUCView's files: a pyramid (.pyr), and a summary marked against one (.pan)."""
