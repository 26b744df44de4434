"""One module per workflow rule: files in, a few calls, files out."""
