"""Profiles, survey means, regressions and rates: tidy tables with their variances and counts."""
