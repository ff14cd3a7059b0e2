"""Expression tables, wide either way round or long."""

from grnfit.reading.expression.merge import Deletions, Sources, read_expression

__all__ = ["Deletions", "Sources", "read_expression"]
