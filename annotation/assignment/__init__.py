"""Hands out tasks and saves answers: `turns` has the rules of one request."""
