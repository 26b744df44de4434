"""Mixtures: each is a list of families, fitted by one EM loop."""
