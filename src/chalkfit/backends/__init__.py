"""The two lowerings of a bound model, and all that touches stanli."""
