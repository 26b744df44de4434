"""The config as typed models."""
