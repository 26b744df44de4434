"""Lloyd's algorithm stands in until the online phase is written."""

from epiclust.cluster.kmeans import assign, deviations, fit

__all__ = ["assign", "deviations", "fit"]
