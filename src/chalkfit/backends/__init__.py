"""The two backends of a bound model, and all that touches stanli."""
