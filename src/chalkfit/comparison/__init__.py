"""Which of several models predicts the same rows best."""
