"""Model text to start from."""
