"""scikit-learn shells over the functions in `cluster`."""
