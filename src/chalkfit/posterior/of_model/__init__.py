"""The posterior of a model in chalkfit's language, and its NumPy backend."""
