"""Kinetics and the parameter table."""

from grnfit.model.settings import Kind, Parameter

__all__ = ["Kind", "Parameter"]
