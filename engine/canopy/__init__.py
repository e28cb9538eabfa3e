"""Crop canopy temperature."""
