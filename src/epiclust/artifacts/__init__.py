"""What stages hand on. `pipeline.store` saves and loads each of these."""
