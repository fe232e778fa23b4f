"""The posterior by Markov chains."""
