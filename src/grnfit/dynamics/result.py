"""A fit, with its tables, figures and files."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from grnfit.dynamics import simulation, tables
from grnfit.dynamics.analyze.analysis import Analysis, fit_identity
from grnfit.dynamics.analyze.questions.lcurve import describe_sweep
from grnfit.dynamics.analyze.result import read_analyses
from grnfit.dynamics.level_table import level_table
from grnfit.dynamics.options import SimulateOptions
from grnfit.dynamics.saved import read_archive, write_archive
from grnfit.dynamics.summary import summary
from grnfit.dynamics.verdicts import is_supported
from grnfit.errors import notices
from grnfit.inference.fit import Estimate, Fit
from grnfit.inference.regression.result import Regression
from grnfit.options import only, takes
from grnfit.tasks import running
from grnfit.tasks.options import Running
from grnfit.writing.csv_files import write_csv
from grnfit.writing.folders import adding_to, new_folder
from grnfit.writing.formats import ARCHIVE, REPORT, check_format

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

KIND = "fit"  # of its folder


class Result(Estimate):
    """What `grnfit.fit` and `grnfit.load` return. Tables are built when asked for."""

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
        return level_table(self, self.staged) if self.staged else None

    @property
    def stimulus(self) -> pd.DataFrame | None:
        """How strongly the stimulus acts on each gene and, where it was searched for, how likely it is to."""
        return tables.stimulus_table(self)

    @property
    def splines(self) -> pd.DataFrame | None:
        """The splines of a profiled fit."""
        return tables.spline_table(self)

    @property
    def l_curve(self) -> pd.DataFrame | None:
        return self.sweep and tables.l_curve_table(self.sweep)

    @takes(SimulateOptions)
    def simulate(
        self, knockout: str | Iterable[str] = (), **options: Unpack[SimulateOptions]
    ) -> pd.DataFrame:
        """Curves with 95% bands. The unperturbed network is always included, with an empty `knockout`.

        Args:
            knockout: Genes to delete together.
        """
        deleted = [knockout] if isinstance(knockout, str) else knockout
        with running(**only(Running, options)) as runner:
            return simulation.simulate(self, deleted, options, runner)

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
        with new_folder(Path(folder), KIND, overwrite, file_names(report, figures), inputs) as staging:
            write_archive(self, staging)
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
            if isinstance(self, Fit) and self.workbook:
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


class FitResult(Result, Fit):
    pass


class RegressionResult(Result, Regression):
    pass


def file_names(report: bool, figures: str | None) -> list[str]:
    """The files that every fit saved in this way has."""
    names = [f"{name}.csv" for name in ("edges", "genes", "minima", "parameters", "trajectories")]
    pictures = [f"{name}.{figures}" for name in ("network", "weights", "curves") if figures]
    return [ARCHIVE, *names, *pictures, *[REPORT] * report]


def as_result(found: Estimate, **more: Any) -> Result:
    parts = {field.name: getattr(found, field.name) for field in fields(found) if field.init}
    return (FitResult if isinstance(found, Fit) else RegressionResult)(**parts | more)


def load(folder: str | PathLike[str]) -> Result:
    """Open a result that `Result.save` or `grnfit fit` wrote."""
    return as_result(read_archive(Path(folder)))


def rebuild_report(folder: Path, figures: str | None) -> None:
    """Write the page of a saved fit anew, with the analyses run since."""
    result = load(folder)
    analyses, left_out = read_analyses(folder, fit_identity(result))
    for sentence in left_out:
        notices.warning(sentence)
    with adding_to(folder, KIND) as staging:
        write_fit_page(result, staging, analyses, left_out)
        if figures:
            write_figures(result, staging, figures, analyses)


def _with_sweep(result: Result, analyses: Sequence[Analysis]) -> Sequence[Analysis]:
    if isinstance(result, Fit) and result.sweep and all(found.kind != "lcurve" for found in analyses):
        return [describe_sweep(result, result.sweep), *analyses]
    return analyses


def write_fit_page(
    result: Result, folder: Path, analyses: Sequence[Analysis] = (), left_out: Sequence[str] = ()
) -> None:
    from grnfit.dynamics.report.page import fit_page
    from grnfit.page.parts import page_html

    optional = {"levels": result.levels, "stimulus": result.stimulus}
    more = {name: table for name, table in optional.items() if table is not None}
    page = fit_page(result, more, _with_sweep(result, analyses), left_out)
    (folder / REPORT).write_text(page_html(page), encoding="utf-8")


def write_figures(result: Result, folder: Path, suffix: str, analyses: Sequence[Analysis] = ()) -> None:
    from grnfit.page.style import save_figure

    figures = {
        "network": result.plot_network(),
        "weights": result.plot_weights(),
        "curves": result.plot_curves(),
    }
    figures |= {found.kind: found.plot() for found in _with_sweep(result, analyses)}
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.{suffix}")
