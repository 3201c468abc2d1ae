"""Users' files to tables, and back."""
