"""The client for Prolific's API, leads' tokens for it, and the check of its signed links."""
