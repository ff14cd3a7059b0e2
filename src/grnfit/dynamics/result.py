"""A fit, with its tables, figures and files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import pandas as pd

from grnfit.dynamics import simulation, tables
from grnfit.dynamics.analyze import kinds
from grnfit.dynamics.analyze.analysis import ANALYSES, Analysis, fit_identity
from grnfit.dynamics.analyze.questions.lcurve import describe_sweep
from grnfit.dynamics.latent.tables import activity_table, regulator_table
from grnfit.dynamics.options import SimulateOptions
from grnfit.dynamics.report.checks import failure
from grnfit.dynamics.saved import read_archive, write_archive
from grnfit.dynamics.summary import diagnostics, summary
from grnfit.dynamics.verdicts import is_supported
from grnfit.errors import InputError, notices
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.ridge import Regression
from grnfit.options import of_type, only, takes
from grnfit.results import BaseResult, write_pictures
from grnfit.tasks import running
from grnfit.tasks.options import Running
from grnfit.writing.folders import adding_to
from grnfit.writing.formats import ARCHIVE, REPORT
from grnfit.writing.records import RECORD, blaming_edits, edited_parts, read_record

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

KINDS = kinds()
_DIAGNOSTICS = "diagnostics.txt"
_NOT_IN_WORKBOOK = ("parameters", "trajectories")  # it has sheets of its own for them


def read_analyses(folder: Path, of_fit: str) -> tuple[list[Analysis], list[str]]:
    """The analyses of this fit, and a sentence on each other one in its folder."""
    found, left_out = [], []
    for place in sorted(path.parent for path in folder.glob(f"{ANALYSES}/*/{RECORD}")):
        try:
            record = read_record(place)
            if record.of_fit != of_fit:
                raise InputError("It is of an earlier fit.")
            if record.kind not in KINDS:
                raise InputError(f"This grnfit has no analysis called {record.kind}.")
            analysis = KINDS[record.kind]._of(record)
            if edited_parts(place, record):
                with blaming_edits(place, record):
                    analysis.plot()
            found.append(analysis)
        except InputError as error:
            left_out.append(f"The analysis {place.name} is left out. {error} Run it again with --overwrite.")
    return found, left_out


class Result(BaseResult, Estimate):
    """A fitted network, as `grnfit.fit` and `grnfit.load` return it. Tables are built when asked for."""

    kind = "fit"
    table_names = ("edges", "genes", "minima", "parameters", "trajectories")
    other_files, report_files = (ARCHIVE, _DIAGNOSTICS), (REPORT,)
    figure_names: ClassVar[tuple[str, ...]] = ("network", "weights", "curves")

    @property
    def summary(self) -> str:
        return summary(self)

    @property
    def diagnostics(self) -> str:
        """The objective, the search and the diagnostics, as `diagnostics.txt` has them."""
        return diagnostics(self)

    def described(self, folder: Path) -> str:
        return summary(self, folder)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that is saved, by the name of its file."""
        names = {
            "edges": self.edges,
            "genes": self.genes,
            "minima": tables.minimum_table(self),
            "lcurve": self.l_curve,
        }
        more = ("regulators", "activities", "levels", "stimulus", "splines", "parameters", "trajectories")
        return _present(names | {name: getattr(self, name) for name in more})

    @property
    def edges(self) -> pd.DataFrame:
        return self.common_names.beside(tables.edge_table(self))

    @property
    def supported(self) -> bool | None:
        """Whether the whole fit passed its control. It is None if the control could not be run."""
        return is_supported(self)

    @property
    def genes(self) -> pd.DataFrame:
        return self.common_names.beside(tables.gene_table(self))

    @property
    def parameters(self) -> pd.DataFrame:
        return self.common_names.beside(tables.parameter_table(self))

    @property
    def trajectories(self) -> pd.DataFrame:
        return self.common_names.beside(tables.trajectory_table(self))

    @property
    def activities(self) -> pd.DataFrame | None:
        """Each unmeasured activity with its 95% band, or None if all regulators act through their mRNA."""
        return self.common_names.beside(activity_table(self)) if isinstance(self, LatentFit) else None

    @property
    def regulators(self) -> pd.DataFrame | None:
        """When each regulator acts and how much of the response it carries, in a fit with activities."""
        return self.common_names.beside(regulator_table(self)) if isinstance(self, LatentFit) else None

    @property
    def levels(self) -> pd.DataFrame | None:
        """The work and the errors at each level of a hierarchical fit."""
        return tables.level_table(self, self.staged) if isinstance(self, Fit) and self.staged else None

    @property
    def stimulus(self) -> pd.DataFrame | None:
        """How strongly the stimulus acts on each gene and, where it was searched for, how likely it is to."""
        return tables.stimulus_table(self) if isinstance(self, Fit) else None

    @property
    def splines(self) -> pd.DataFrame | None:
        """The splines of a profiled fit."""
        return tables.spline_table(self) if isinstance(self, Fit) else None

    @property
    def l_curve(self) -> pd.DataFrame | None:
        return tables.l_curve_table(self.sweep) if isinstance(self, Fit) and self.sweep else None

    @takes(SimulateOptions)
    def simulate(
        self, knockout: str | Iterable[str] = (), **options: Unpack[SimulateOptions]
    ) -> pd.DataFrame:
        """Curves with 95% bands. The unperturbed network is always included, with an empty `knockout`.

        Args:
            knockout: Genes to delete together.
        """
        deleted = of_type(
            "knockout", Iterable[str] | None, [knockout] if isinstance(knockout, str) else knockout
        )
        with running(**only(Running, options)) as runner:
            table = simulation.simulate(self, deleted or (), options, runner)
        if failed := failure(self):
            notices.warning(failed)
        return self.common_names.beside(table)

    def to_networkx(self) -> "nx.DiGraph":
        """The network, with the columns of `genes` on its nodes and those of `edges` on its edges."""
        from grnfit.dynamics.export.graphs import fitted_graph

        return fitted_graph(self)

    def plot(
        self, regulators: Sequence[str] | None = None, conditions: Sequence[str] | None = None
    ) -> "Figure":
        """The finding: the leading activities above their targets, or else the clearest edges.

        Args:
            regulators: Those to draw, in place of the leading ones.
            conditions: Those to draw them in.
        """
        from grnfit.dynamics.report.pictures import finding_picture

        chosen = [conditions] if isinstance(conditions, str) else conditions
        return self.common_names.in_figure(finding_picture(self, self._genes(regulators), chosen)[0])

    def plot_knockout(self, gene: str, condition: str | None = None) -> "Figure":
        """The genes that the loss of `gene` changes most surely, beside the wild type.

        Args:
            condition: Where it is lost. By default, as `simulate` chooses.
        """
        from grnfit.dynamics.report.pictures import KnockoutPrediction

        found = KnockoutPrediction.of(self, self.find(gene), condition)
        for sentence in filter(None, [*found.caveats, failure(self)]):
            notices.warning(sentence)
        return self.common_names.in_figure(found.plot())

    def plot_activities(self, regulators: Sequence[str] | None = None) -> "Figure":
        """Each regulator's activity above its clearest targets. By default, those of the leading ones."""
        from grnfit.dynamics.figures import activities_figure

        if not isinstance(self, LatentFit):
            raise InputError(
                "This fit has no activities: every regulator is read from its mRNA. Use plot_curves()."
            )
        return self.common_names.in_figure(activities_figure(self, self._genes(regulators)))

    def plot_network(self) -> "Figure":
        from grnfit.dynamics.figures import fitted_network_figure

        return self.common_names.in_figure(fitted_network_figure(self))

    def plot_weights(self) -> "Figure":
        from grnfit.dynamics.figures import weights_figure

        return self.common_names.in_figure(weights_figure(self))

    def plot_curves(self, genes: Sequence[str] | None = None) -> "Figure":
        from grnfit.dynamics.figures import curves_figure

        return self.common_names.in_figure(curves_figure(self, self._genes(genes)))

    def _genes(self, names: Sequence[str] | None) -> list[str] | None:
        return None if names is None else list(map(self.find, [names] if isinstance(names, str) else names))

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
            figures: Also save the network, weights, curves and any activities as "svg", "pdf" or "png".
            inputs: Files that must never be replaced.
        """
        self._save(Path(folder), overwrite, inputs, report, figures)

    def _write_tables(self, folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
        write_archive(self, folder)
        (folder / _DIAGNOSTICS).write_text(self.diagnostics + "\n", encoding="utf-8")
        super()._write_tables(folder, tables)
        if isinstance(self, Fit) and self.workbook:
            from grnfit.dynamics.grnmap.writer import write_output_workbook

            sheets = {f"grnfit_{name}": one for name, one in tables.items() if name not in _NOT_IN_WORKBOOK}
            write_output_workbook(self, self.workbook, folder, sheets)

    def _redraw(self, folder: Path, figures: str | None) -> None:
        """With the analyses that have been run since."""
        analyses, left_out = read_analyses(folder, fit_identity(self))
        for sentence in left_out:
            notices.warning(sentence)
        with adding_to(folder, self.kind) as staging:
            self._write_pictures(staging, True, figures, analyses, left_out)

    def _write_pictures(
        self,
        folder: Path,
        report: bool,
        figures: str | None,
        analyses: Sequence[Analysis] = (),
        left_out: Sequence[str] = (),
    ) -> None:
        if not report and not figures:
            return
        from grnfit.dynamics.report.page import fit_page

        if isinstance(self, Fit) and self.sweep and all(found.kind != "lcurve" for found in analyses):
            analyses = [describe_sweep(self, self.sweep), *analyses]
        plots = {name: getattr(self, f"plot_{name}") for name in self.figure_names}
        plots |= {found.kind: found.plot for found in analyses}
        more = _present({"levels": self.levels, "stimulus": self.stimulus})
        page = (lambda: fit_page(self, more, analyses, left_out).named(self.common_names)) if report else None
        write_pictures(folder, {f"{name}.{figures}": plot() for name, plot in plots.items() if figures}, page)

    def _repr_html_(self) -> str:
        from grnfit.dynamics.report.page import fit_in_notebook

        return fit_in_notebook(self)


class FitResult(Result, Fit):
    """The result of fitting the differential equations."""


class LatentResult(Result, LatentFit):
    """The result of a fit in which regulators act through unmeasured activities."""

    figure_names = ("activities", *Result.figure_names)


class RegressionResult(Result, Regression):
    """The result of a regression on steady states."""


def _present(tables: Mapping[str, pd.DataFrame | None]) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if table is not None}


def as_result(found: Estimate, **more: Any) -> Result:
    parts = {field.name: getattr(found, field.name) for field in fields(found)}
    kind = next(one for one in Result.__subclasses__() if isinstance(found, one.__bases__[-1]))
    return kind(**parts | more)


def load(folder: str | PathLike[str]) -> Result:
    """Open a result that `Result.save` or `grnfit fit` wrote."""
    return as_result(read_archive(Path(folder)))
