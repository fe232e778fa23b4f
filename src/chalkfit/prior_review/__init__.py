"""What the priors say, before any fit."""
