"""Kinetics, the parameter table, and their translation for the kernels."""
