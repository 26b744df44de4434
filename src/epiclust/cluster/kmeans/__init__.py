"""k-means, MacQueen and FES-k-means."""
