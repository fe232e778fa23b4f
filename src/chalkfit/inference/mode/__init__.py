"""Where the posterior lies: its peaks, its mode, and the Gaussians at them."""
