"""Start, and end."""
