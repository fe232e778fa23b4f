"""A model joined to its data: levels, rows, and the terms of its log density."""
