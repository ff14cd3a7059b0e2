"""A module for each analysis."""
