"""A network's hierarchy."""
