"""The formats that a fit is exported in."""

from pathlib import Path
from typing import Any

from grnfit.errors import InputError, listing, notices
from grnfit.inference.objectives import GRNMAP, GRNMAP_ALPHA
from grnfit.options import Variant


class Format(Variant, noun="format"):
    suffixes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # if it is a folder
    one_condition = False  # it takes `condition`
    holds_input = False  # and no estimate: it takes `alpha`, and tables can stand in for a fit

    @classmethod
    def for_path(cls, path: Path, asked: str | None) -> "Format":
        if asked:
            return cls.named(asked.casefold() if asked.casefold() in cls.all() else asked)
        for format in cls.all():
            if path.suffix.casefold() in format.suffixes:
                return format
        raise InputError(f"The name {path} does not show the format. Add --format: {listing(cls.all())}.")

    def check_name(self, path: Path) -> None:
        """Most take any."""

    def write(self, result: Any, path: Path, condition: str | None, alpha: float | None) -> None:
        """`result` is that of a fit or of a regression."""
        raise NotImplementedError


class Sif(Format, name="sif"):
    suffixes = (".sif",)

    def write(self, result: Any, path: Path, condition: str | None, alpha: float | None) -> None:
        from grnfit.dynamics.export.graphs import write_sif

        write_sif(result, path)
        if result.uncertainty:
            notices.warning(
                "SIF holds the weights alone. To keep the intervals, verdicts and associations, "
                "export GraphML."
            )
        _note_for_grnsight(result, path)


class Graphml(Format, name="graphml"):
    suffixes = (".graphml",)

    def write(self, result: Any, path: Path, condition: str | None, alpha: float | None) -> None:
        from grnfit.dynamics.export.graphs import write_graphml

        write_graphml(result, path)
        _note_for_grnsight(result, path)


class Workbook(Format, name="grnmap"):
    suffixes = (".xlsx",)
    holds_input = True

    def check_name(self, path: Path) -> None:
        if path.suffix.casefold() not in self.suffixes:
            raise InputError(f"A GRNmap workbook is an Excel file. End the name {path} with .xlsx.")

    def write(self, result: Any, path: Path, condition: str | None, alpha: float | None) -> None:
        from grnfit.dynamics.grnmap.export import write_input_workbook
        from grnfit.dynamics.grnmap.writer import grnmap_alpha

        if alpha is None:
            alpha = grnmap_alpha(result, result.workbook.alpha if result.workbook else None)
        alpha = workbook_alpha(alpha)
        write_input_workbook(result.problem, path, alpha, result.simulation_times, result.workbook)
        if result.problem.objective is not GRNMAP:
            notices.warning(
                f"The workbook has GRNmap's objective and bounds, with alpha {alpha:.3g}, in place of the "
                f"objective {result.problem.objective}."
            )


class Sbml(Format, name="sbml"):
    suffixes = (".xml", ".sbml")
    one_condition = True

    def write(self, result: Any, path: Path, condition: str | None, alpha: float | None) -> None:
        from grnfit.dynamics.export.limits import with_equations
        from grnfit.dynamics.export.sbml import write_sbml
        from grnfit.dynamics.simulation import usual_scenario

        fit = with_equations("SBML", result, result.problem.network.genes)
        scenario = usual_scenario(fit, condition)
        write_sbml(fit, path, scenario)
        if condition is None and len(fit.problem.expression.conditions) > 1:
            notices.warning(
                f"SBML holds one condition, here {scenario.condition or 'the unperturbed network'}"
                f"{'' if scenario.stimulus or result.stimulus is None else ' with no stimulus'}. "
                "Choose another with --condition, or export PEtab, which holds them all."
            )


class Petab(Format, name="petab"):
    files = (
        "problem.yaml",
        "model.xml",
        "conditions.tsv",
        "observables.tsv",
        "measurements.tsv",
        "parameters.tsv",
    )

    def write(self, result: Any, path: Path, condition: str | None, alpha: float | None) -> None:
        from grnfit.dynamics.export.limits import with_equations
        from grnfit.dynamics.export.petab import write_petab

        write_petab(with_equations("PEtab", result, result.problem.network.genes), path)


def workbook_alpha(alpha: float | None) -> float:
    return GRNMAP_ALPHA if alpha is None else alpha


def _note_for_grnsight(result: Any, path: Path) -> None:
    from grnfit.dynamics.grnmap.grnsight import note_network_refusals
    from grnfit.dynamics.grnmap.writer import note_uncalled_signs

    note_uncalled_signs(result, path.name)
    note_network_refusals(result.problem.network, path.name)
