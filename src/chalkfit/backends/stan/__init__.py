"""The Stan backend, and the one place that talks to stanli."""
