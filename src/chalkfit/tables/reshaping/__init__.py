"""Stacking columns and files, joining tables, and reading times. Each cell keeps its place in the user's file."""
