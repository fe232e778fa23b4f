"""The posterior of a user's Stan program."""
