"""Many independent fits, on all cores or on a cluster."""
