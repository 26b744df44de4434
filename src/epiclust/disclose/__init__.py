"""The one gate between the estimates about people and what may be passed on."""
