"""Preferences: people compare systems' outputs in blind pairs, which gives a leaderboard."""
