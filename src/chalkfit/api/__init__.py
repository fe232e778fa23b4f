"""The public functions: each takes what users have, and joins the stages."""
