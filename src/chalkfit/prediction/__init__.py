"""The curve and new measurements on new rows, and unknowns read off a curve."""
