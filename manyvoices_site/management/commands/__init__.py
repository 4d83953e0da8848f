"""The commands with which an operator runs, checks and backs up the site."""
