"""Scan statistics: where, and when, cases are more common than chance allows."""
