"""The options of `grnfit export`."""

from typing import Annotated

from grnfit.options import Option
from grnfit.reading.options import StudyInputs


class ExportOptions(StudyInputs, total=False):
    """The inputs are for a workbook with no fit."""

    condition: Annotated[str | None, Option("The series that SBML holds.", shown="the first wild type")]
    alpha: Annotated[float | None, Option("A workbook's penalty.", shown="the fit's, or 0.002")]
    kinetics: Annotated[str | None, Option("Of a workbook from tables: sigmoid or michaelis-menten.")]
    overwrite: Annotated[bool, Option("Replace an earlier export.", False)]
