"""Immutable tables, and statistics as typed values."""
