"""For each source of a posterior, the path from it to its numbers."""
