"""A fit, with its tables, figures and files."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from grnfit.dynamics import simulation, tables
from grnfit.dynamics.analyze.questions.lcurve import describe_sweep
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.lcurve import LCurve
from grnfit.dynamics.level_table import Comparison, level_table
from grnfit.dynamics.saved import Saved, read_archive, write_archive
from grnfit.dynamics.summary import summary
from grnfit.dynamics.verdicts import is_supported
from grnfit.old.findings import Findings
from grnfit.reading.workbook import WorkbookSettings
from grnfit.tasks import Progress, running
from grnfit.writing.csv_files import write_csv
from grnfit.writing.folders import new_folder
from grnfit.writing.formats import REPORT, check_format

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result(Fit):
    """What `grnfit.fit` and `grnfit.load` return. Tables are built when asked for."""

    workbook: WorkbookSettings | None = None  # if the input was one
    sweep: LCurve | None = None  # if the L-curve chose alpha
    comparison: Comparison | None = None  # the joint fit, beside a hierarchical one
    constants: dict[str, Any] | None = None  # of a loaded result, as they were when it was fitted

    @classmethod
    def of(cls, fit: Fit, **more: Any) -> "Result":
        return cls(**{field.name: getattr(fit, field.name) for field in fields(Fit)}, **more)

    def __repr__(self) -> str:
        return summary(self, self.levels)

    @property
    def edges(self) -> pd.DataFrame:
        return tables.edge_table(self)

    @property
    def supported(self) -> bool | None:
        """Whether the whole fit passed its control. It is None if the control could not be run."""
        return is_supported(self)

    @property
    def genes(self) -> pd.DataFrame:
        return tables.gene_table(self)

    @property
    def parameters(self) -> pd.DataFrame:
        return tables.parameter_table(self)

    @property
    def trajectories(self) -> pd.DataFrame:
        return tables.trajectory_table(self)

    @property
    def levels(self) -> pd.DataFrame | None:
        """The work and the errors at each level of a hierarchical fit."""
        return level_table(self, self.comparison) if self.level_work else None

    @property
    def stimulus(self) -> pd.DataFrame | None:
        """How strongly the stimulus acts on each gene and, where it was searched for, how likely it is to."""
        return tables.stimulus_table(self)

    @property
    def splines(self) -> pd.DataFrame | None:
        """The splines of a profiled fit, with standard errors."""
        return tables.spline_table(self)

    @property
    def l_curve(self) -> pd.DataFrame | None:
        return self.sweep and tables.l_curve_table(self.sweep)

    def simulate(
        self,
        knockout: str | Iterable[str] = (),
        *,
        overexpress: Mapping[str, float] | None = None,
        each_knockout: bool = False,
        steady_state: bool = False,
        times: Sequence[float] | None = None,
        condition: str | None = None,
        deletion: str | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Curves with 95% bands. The unperturbed network is always included, with an empty `knockout`.

        Args:
            knockout: Genes to delete together.
            overexpress: Genes to hold, in that same strain, at this many times their reference level.
            each_knockout: Also delete every gene in turn.
            steady_state: Give where each gene settles, as the time `inf`. It is NaN if it never does.
            condition: The series whose starting levels and stimulus apply: by default the first wild type.
            deletion: "settled" if the strain is grown with the change, or "sudden" if it is made at time 0.
                By default, as in the fit.
        """
        deleted = [knockout] if isinstance(knockout, str) else knockout
        with running(workers, executor, progress, scheduler) as runner:
            return simulation.simulate(
                self,
                deleted,
                overexpress or {},
                each_knockout,
                steady_state,
                times,
                condition,
                deletion,
                runner,
            )

    def to_networkx(self) -> "nx.DiGraph":
        """The network, with the columns of `genes` on its nodes and those of `edges` on its edges."""
        from grnfit.dynamics.export.graphs import fitted_graph

        return fitted_graph(self)

    def plot_network(self) -> "Figure":
        from grnfit.dynamics.figures.network import fitted_network_figure

        return fitted_network_figure(self)

    def plot_weights(self) -> "Figure":
        from grnfit.dynamics.figures.weights import weights_figure

        return weights_figure(self)

    def plot_curves(self, genes: Sequence[str] | None = None) -> "Figure":
        from grnfit.dynamics.figures.curves import curves_figure

        return curves_figure(self, genes)

    def save(
        self,
        folder: str | PathLike[str],
        *,
        overwrite: bool = False,
        report: bool = True,
        figures: str | None = None,
        inputs: Iterable[Path] = (),
    ) -> None:
        """Write the result folder.

        Args:
            report: Whether to write `report.html`.
            figures: Also save the network, the weights and the curves as "svg", "pdf" or "png".
            inputs: Files that must never be replaced.
        """
        figures = check_format(figures)
        with new_folder(Path(folder), overwrite, inputs) as staging:
            write_archive(Saved(self, self.workbook, self.sweep, self.comparison, self.constants), staging)
            named = {"edges": self.edges, "genes": self.genes, "minima": tables.minimum_table(self)}
            optional = {
                "lcurve": self.l_curve,
                "levels": self.levels,
                "stimulus": self.stimulus,
                "splines": self.splines,
            }
            named |= {name: table for name, table in optional.items() if table is not None}
            for name, table in (
                named | {"parameters": self.parameters, "trajectories": self.trajectories}
            ).items():
                write_csv(table, staging / f"{name}.csv")
            if self.workbook:
                from grnfit.dynamics.grnmap.writer import write_output_workbook

                sheets = {f"grnfit_{name}": table for name, table in named.items()}
                write_output_workbook(self, self.workbook, staging, sheets)
            if report:
                write_fit_page(self, staging)
            if figures:
                write_figures(self, staging, figures)

    def _repr_html_(self) -> str:
        from grnfit.dynamics.report.page import fit_in_notebook

        return fit_in_notebook(self)


def load(folder: str | PathLike[str]) -> Result:
    """Open a result that `Result.save` or `grnfit fit` wrote."""
    saved = read_archive(Path(folder))
    return Result.of(
        saved.fit,
        workbook=saved.workbook,
        sweep=saved.sweep,
        comparison=saved.comparison,
        constants=saved.constants,
    )


def _with_sweep(result: Result, analyses: Sequence[Findings]) -> Sequence[Findings]:
    if result.sweep and all(found.kind != "lcurve" for found in analyses):
        return [describe_sweep(result, result.sweep), *analyses]
    return analyses


def write_fit_page(
    result: Result, folder: Path, analyses: Sequence[Findings] = (), left_out: Sequence[str] = ()
) -> None:
    from grnfit.dynamics.report.page import fit_page
    from grnfit.page.parts import page_html

    optional = {"levels": result.levels, "stimulus": result.stimulus}
    more = {name: table for name, table in optional.items() if table is not None}
    page = fit_page(result, more, _with_sweep(result, analyses), left_out)
    (folder / REPORT).write_text(page_html(page), encoding="utf-8")


def write_figures(result: Result, folder: Path, suffix: str, analyses: Sequence[Findings] = ()) -> None:
    from grnfit.old.figures import findings_figure
    from grnfit.page.style import save_figure

    figures = {
        "network": result.plot_network(),
        "weights": result.plot_weights(),
        "curves": result.plot_curves(),
    }
    figures |= {found.kind: findings_figure(found) for found in _with_sweep(result, analyses)}
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.{suffix}")
