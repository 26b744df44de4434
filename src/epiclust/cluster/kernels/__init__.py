"""Compiled pieces that several methods share."""
