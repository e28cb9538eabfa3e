"""Alarms, worked out from stored readings so that it does not matter whether they were imported or polled."""
