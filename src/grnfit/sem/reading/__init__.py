"""Readers of structural equation models and of their data."""
