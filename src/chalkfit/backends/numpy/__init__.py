"""The NumPy backend: densities and their slopes at many points at once."""
