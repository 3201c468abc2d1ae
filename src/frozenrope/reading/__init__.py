"""Files and frames to tables, and back. All of the guessing is here."""
