"""The stored plant: one SQLite file."""
