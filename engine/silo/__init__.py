"""Stored grain."""
