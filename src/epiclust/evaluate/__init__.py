"""Indices, stability, profiles, outliers and survey estimates."""
