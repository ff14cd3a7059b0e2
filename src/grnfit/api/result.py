"""A fit, with its tables, figures and files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from grnfit.analysis import simulation, tables
from grnfit.estimation.fit import Fit
from grnfit.io.archive import read_archive, write_archive
from grnfit.io.output import new_folder, write_csv
from grnfit.report.summary import summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result(Fit):
    """What `grnfit.fit` and `grnfit.load` return. Tables are built when asked for."""

    @classmethod
    def of(cls, fit: Fit) -> "Result":
        return cls(**{field.name: getattr(fit, field.name) for field in fields(Fit)})

    def __repr__(self) -> str:
        return summary(self)

    @property
    def edges(self) -> pd.DataFrame:
        return tables.edge_table(self)

    @property
    def genes(self) -> pd.DataFrame:
        return tables.gene_table(self)

    @property
    def parameters(self) -> pd.DataFrame:
        return tables.parameter_table(self)

    @property
    def trajectories(self) -> pd.DataFrame:
        return tables.trajectory_table(self)

    simulate = simulation.simulate

    def plot_curves(self, genes: Sequence[str] | None = None) -> "Figure":
        from grnfit.report.curves import curves_figure

        return curves_figure(self, genes)

    def save(
        self,
        folder: str | PathLike[str],
        *,
        overwrite: bool = False,
        report: bool = True,
        inputs: Iterable[Path] = (),
    ) -> None:
        """Write the result folder. `report=False` leaves out the figures, and `inputs` are never replaced."""
        with new_folder(Path(folder), overwrite, inputs) as staging:
            write_archive(self, staging)
            for name in ("edges", "genes", "parameters", "trajectories"):
                write_csv(getattr(self, name), staging / f"{name}.csv")
            write_csv(tables.minimum_table(self), staging / "minima.csv")
            if report:
                from grnfit.report.style import save_figure

                save_figure(self.plot_curves(), staging / "curves.png")


def load(folder: str | PathLike[str]) -> Result:
    """Open a result that `Result.save` or `grnfit fit` wrote."""
    return Result.of(read_archive(Path(folder)))
