"""The Logbooks tab."""
