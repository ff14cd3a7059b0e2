"""GRNmap workbooks."""

from grnfit.io.workbook.reader import Workbook, read_workbook
from grnfit.io.workbook.settings import Limits, WorkbookSettings

__all__ = ["Limits", "Workbook", "WorkbookSettings", "read_workbook"]
