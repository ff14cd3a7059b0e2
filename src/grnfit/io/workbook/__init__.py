"""GRNmap workbooks."""

from grnfit.io.workbook.options import Limits
from grnfit.io.workbook.reader import Workbook, read_workbook

__all__ = ["Limits", "Workbook", "read_workbook"]
