"""Distances, buffers and autocorrelation."""
