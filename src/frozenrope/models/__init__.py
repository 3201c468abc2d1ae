"""Stats and a table in, a model out."""
