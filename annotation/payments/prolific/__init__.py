"""Runs a link's study on Prolific: the draft, publication, approvals and bonuses."""
