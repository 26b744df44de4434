"""Ward's method and flexible-beta linkage."""
