"""Terms and a table in, a model out."""
