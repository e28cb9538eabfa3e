"""The plain data and small rules that every other package shares."""
