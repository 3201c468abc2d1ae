"""Numbers only: no files and no baseball."""
