def calibrate() -> None:
    """Placeholder."""
