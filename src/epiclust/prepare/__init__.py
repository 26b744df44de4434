"""From raw tables to a matrix of features."""
