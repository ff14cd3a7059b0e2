"""Measurements: conditions, replicates and their statistics."""

from grnfit.expression.measurements import Baseline, Condition, Expression, Replicates, Scale

__all__ = ["Baseline", "Condition", "Expression", "Replicates", "Scale"]
