"""Whether intervals hold the true values of simulated data as often as they claim."""
