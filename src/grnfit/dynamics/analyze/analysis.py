"""What every question returns."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias

import pandas as pd

from grnfit.inference.estimate import Estimate
from grnfit.results import Facts, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Section

Drawing: TypeAlias = "Figure"  # a question can name this without loading Matplotlib
ANALYSES = "analyses"  # their folder, within the fit's


class Analysis(Findings):
    """An answer about a fit. `save` takes the fit's folder, and writes to `analyses/KIND` in it."""

    heading: ClassVar[str]
    report_files = ("figure.png",)

    @classmethod
    def _about(cls, fit: Estimate, summary: str, tables: Mapping[str, pd.DataFrame], facts: Facts) -> Self:
        return cls(cls.heading, summary, tables, facts, of_fit=fit_identity(fit)).named(fit.common_names)

    def _place(self, folder: Path) -> Path:
        return folder / ANALYSES / self.kind

    @property
    def _in_report(self) -> str:
        """The summary as its fit's page gives it."""
        return self.summary

    def _section(self) -> "Section":
        from grnfit.page.parts import Section

        tables = [*self._result_tables(opened=0), *self._fact_tables()]
        return Section(self.title, self._in_report.splitlines(), "", self.plot(), tables)

    def _draw(self) -> Drawing:
        from matplotlib.figure import Figure

        self._fill(figure := Figure(layout="constrained"))
        return figure

    def _fill(self, figure: Drawing) -> None:
        raise NotImplementedError


def fit_identity(fit: Estimate) -> str:
    """Tells the analyses of this fit from those of one that it has replaced.

    It is a hash of the estimates as they are saved, which no processor has to compute again.
    """
    values = fit.values.astype("<f8")
    return hashlib.sha256(f"<f8{values.shape}".encode() + values.tobytes()).hexdigest()
