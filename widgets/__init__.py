"""Views that take plain data."""
