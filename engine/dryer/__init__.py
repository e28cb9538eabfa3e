"""The dryer."""
