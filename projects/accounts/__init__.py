"""Leads' accounts, their API tokens and their membership of studies."""
