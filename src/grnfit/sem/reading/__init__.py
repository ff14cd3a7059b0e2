"""Reading what a structural equation model is fitted to."""
