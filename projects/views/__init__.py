"""The pages for accounts and teams, and the helpers that all views share."""
