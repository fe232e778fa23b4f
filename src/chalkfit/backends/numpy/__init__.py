"""The NumPy lowering: densities and their slopes at many points at once."""
