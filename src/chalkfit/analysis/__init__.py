"""Questions to ask of a model or a fit: priors, simulation, prediction, comparison."""
