"""What a table holds, before any model."""
