"""From parameters as written to free coordinates, which run over all real numbers."""
