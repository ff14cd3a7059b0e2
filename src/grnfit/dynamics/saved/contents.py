"""What `fit.json` is written from, and read into."""

from dataclasses import dataclass

from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.lcurve import LCurve
from grnfit.dynamics.level_table import Comparison
from grnfit.reading.workbook import WorkbookSettings
from grnfit.writing.encoding import Json


@dataclass(frozen=True, eq=False)
class Saved:
    fit: Fit
    workbook: WorkbookSettings | None
    sweep: LCurve | None
    comparison: Comparison | None
    constants: Json | None  # those of the version that made the fit, if that may be an earlier one
