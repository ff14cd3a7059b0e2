"""Measurements: conditions, replicates and their statistics."""

from grnfit.expression.measurements import Condition, Expression, Replicates, Scale

__all__ = ["Condition", "Expression", "Replicates", "Scale"]
