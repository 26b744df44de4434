"""Whether the clusters are real: nulls, gaps, stability, the verdict, and the rows that fit no cluster."""
