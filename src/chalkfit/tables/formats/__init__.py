"""From the bytes of a file to its cells. Nothing here knows which cells are the table."""
