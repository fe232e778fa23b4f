"""Data that a model could have given."""
