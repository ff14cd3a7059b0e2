"""What `fit.json` is written from, and read into."""

from dataclasses import dataclass

from grnfit.analysis.levels import Comparison
from grnfit.estimation.fit import Fit
from grnfit.estimation.lcurve import LCurve
from grnfit.io.saved.encoding import Json
from grnfit.io.workbook import WorkbookSettings


@dataclass(frozen=True, eq=False)
class Saved:
    fit: Fit
    workbook: WorkbookSettings | None
    sweep: LCurve | None
    comparison: Comparison | None
    constants: Json | None  # those of the version that made the fit, if that may be an earlier one
