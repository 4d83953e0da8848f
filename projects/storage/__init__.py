"""Receives uploads, and keeps studies' files in a folder or an S3 bucket."""
