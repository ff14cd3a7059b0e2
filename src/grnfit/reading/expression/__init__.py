"""Expression tables, wide either way round or long."""

from grnfit.reading.expression.merge import Sources, read_expression
from grnfit.reading.options import Deletions

__all__ = ["Deletions", "Sources", "read_expression"]
