"""Preparing data and networks for a fit."""
