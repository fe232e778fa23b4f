"""The posterior of a user's Python function."""
