"""A picture as a value, and its renderers."""
