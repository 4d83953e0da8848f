"""Accounts, studies and their teams, background jobs, storage and outside services."""
