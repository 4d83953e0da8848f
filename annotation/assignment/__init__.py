"""Hands out places and saves answers: `sql` has the statements, `turns` the rules."""
