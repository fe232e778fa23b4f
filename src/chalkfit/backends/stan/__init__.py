"""The Stan lowering, and the one place that talks to stanli."""
