"""Transactions, locks and raw SQL that behave alike on SQLite and PostgreSQL."""
