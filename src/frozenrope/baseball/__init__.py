"""Records, stats, seasons and the bundled data."""
