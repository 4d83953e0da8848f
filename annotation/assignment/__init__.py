"""Hands out tasks and saves answers: `turns` has the rules, and `sql` has the statements."""
