"""GRNmap workbooks."""

from grnfit.reading.workbook.options import Limits, WorkbookSettings
from grnfit.reading.workbook.reader import Workbook, read_workbook

__all__ = ["Limits", "Workbook", "WorkbookSettings", "read_workbook"]
