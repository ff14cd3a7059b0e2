"""Kinetics, the parameter table, and simulation."""

from grnfit.model.settings import Kind, Parameter

__all__ = ["Kind", "Parameter"]
