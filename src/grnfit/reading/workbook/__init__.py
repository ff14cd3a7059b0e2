"""GRNmap workbooks."""

from grnfit.reading.workbook.reader import Workbook, read_workbook
from grnfit.reading.workbook.settings import Limits, WorkbookSettings

__all__ = ["Limits", "Workbook", "WorkbookSettings", "read_workbook"]
