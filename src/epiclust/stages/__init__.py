"""One module per rule. Its `run` takes typed parameters and artifacts, and returns one artifact."""
