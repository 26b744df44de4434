"""Planted clusters and the example data."""
