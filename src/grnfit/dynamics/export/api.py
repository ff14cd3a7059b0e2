"""`grnfit.export`: a fit, or the tables for one, in another tool's format."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from grnfit.dynamics.api import USUAL_ALPHA
from grnfit.dynamics.estimation.posing import pose
from grnfit.dynamics.export.graphs import write_graphml, write_sif
from grnfit.dynamics.export.petab import write_petab
from grnfit.dynamics.grnmap.export import write_input_workbook
from grnfit.dynamics.grnmap.writer import grnmap_alpha
from grnfit.dynamics.result import Result, load
from grnfit.dynamics.saved import ARCHIVE
from grnfit.dynamics.simulation import usual_scenario
from grnfit.errors import InputError, listing, notices
from grnfit.reading.inputs import gather, has_data, refuse_given
from grnfit.reading.tables.files import checksum
from grnfit.reading.tables.sources import path_of
from grnfit.writing.folders import new_file, new_folder

_FORMATS = ("sif", "graphml", "grnmap", "sbml", "petab")
_BY_SUFFIX = {".sif": "sif", ".graphml": "graphml", ".xlsx": "grnmap", ".xml": "sbml", ".sbml": "sbml"}


def export(
    source: Any,
    path: str | PathLike[str],
    format: str | None = None,
    *,
    condition: str | None = None,
    alpha: float | None = None,
    kinetics: str | None = None,
    overwrite: bool = False,
    **tables: Any,
) -> Path:
    """Write a fit for another tool, and return the path. What the format cannot express is refused.

    Args:
        source: A `Result`, or the folder of one. For a GRNmap workbook with no fit, a network.
        path: The file to write or, for PEtab, the folder.
        format: "sif", "graphml", "grnmap", "sbml" or "petab". By default the path's extension decides.
        condition: For SBML, the series whose deletions, starting levels and stimulus the model has.
            By default the first wild type.
        alpha: For a workbook, GRNmap's penalty. By default that of the fit, or else 0.002.
        kinetics: For a workbook with no fit, "sigmoid" (the default) or "michaelis-menten".
        **tables: For a workbook with no fit, `expression`, `degradation` and the other inputs of `fit`.
    """
    path = Path(path).expanduser()
    format = _format(path, format)
    if format != "sbml":
        refuse_given({"condition": condition}, ["condition"], "Only SBML holds one condition, so leave out")
    if format != "grnmap":
        refuse_given({"alpha": alpha}, ["alpha"], "Only a GRNmap workbook takes a penalty, so leave out")
    if alpha is not None and not 0 <= alpha < math.inf:
        raise InputError(f"alpha must be a number that is zero or more, not {alpha}.")
    if has_data(**tables):
        if format != "grnmap":
            raise InputError(f"The format {format} needs a fit. Run `grnfit fit`, and export its folder.")
        study, _ = gather(source, **tables)
        problem = pose(replace(study, objective="grnmap", kinetics=kinetics or study.kinetics))
        with new_file(path, overwrite, list(_paths([source, tables]))) as staging:
            write_input_workbook(problem, staging, USUAL_ALPHA["grnmap"] if alpha is None else alpha)
        return path

    result = _result(source)
    unused = {"kinetics": kinetics, **tables}
    refuse_given(unused, unused, "A fit holds all of its own input, so leave out")
    if format == "petab":
        if (path / ARCHIVE).exists():
            raise InputError(f"{path} holds a fit. Give PEtab a folder of its own, such as {path / 'petab'}.")
        with new_folder(path, overwrite) as staging:
            write_petab(result, staging)
    else:
        with new_file(path, overwrite, _inputs_of(result, path)) as staging:
            _write_file(result, staging, format, condition, alpha)
    if format != "grnmap" and not result.converged:
        notices.warning("The fit did not converge, so the values exported are not an optimum.")
    return path


def _format(path: Path, asked: str | None) -> str:
    format = asked.casefold() if asked else _BY_SUFFIX.get(path.suffix.casefold())
    if format is None:
        raise InputError(f"The name {path} does not show the format. Add --format: {listing(_FORMATS)}.")
    if format not in _FORMATS:
        raise InputError(f"Unknown format {asked}. Choose from: {listing(_FORMATS)}.")
    if format == "grnmap" and path.suffix.casefold() != ".xlsx":
        raise InputError(f"A GRNmap workbook is an Excel file. End the name {path} with .xlsx.")
    return format


def _result(source: Any) -> Result:
    if isinstance(source, Result):
        return source
    folder = path_of(source)
    if folder is None or (folder.is_file() and folder.name != ARCHIVE):
        raise InputError(
            "Export a fit (the folder that `grnfit fit` wrote) or, for a GRNmap workbook, give "
            "--network with --expression and --degradation."
        )
    return load(folder)


def _paths(given: Any) -> Iterator[Path]:
    if path := path_of(given):
        yield path
    elif isinstance(given, Mapping | list | tuple):
        for part in given.values() if isinstance(given, Mapping) else given:
            yield from _paths(part)


def _inputs_of(result: Result, path: Path) -> Iterable[Path]:
    """`path`, if it is a saved fit or a file that this one was made from."""
    sums = {digest for _, digest in result.checksums}
    return [path] if path.is_file() and (path.name == ARCHIVE or checksum(path)[1] in sums) else []


def _write_file(result: Result, path: Path, format: str, condition: str | None, alpha: float | None) -> None:
    if format == "sif":
        write_sif(result, path)
    elif format == "graphml":
        write_graphml(result, path)
    elif format == "sbml":
        from grnfit.dynamics.export.sbml import write_sbml

        scenario = usual_scenario(result, condition)
        write_sbml(result, path, scenario)
        if condition is None and len(result.problem.expression.conditions) > 1:
            notices.warning(
                f"SBML holds one condition, here {scenario.condition or 'the unperturbed network'}"
                f"{'' if scenario.stimulus or result.stimulus is None else ' with no stimulus'}. "
                "Choose another with --condition, or export PEtab, which holds them all."
            )
    else:
        _write_workbook(result, path, alpha)


def _write_workbook(result: Result, path: Path, alpha: float | None) -> None:
    if alpha is None:
        alpha = grnmap_alpha(result, result.workbook.alpha if result.workbook else None)
    alpha = USUAL_ALPHA["grnmap"] if alpha is None else alpha
    write_input_workbook(result.problem, path, alpha, result.simulation_times, result.workbook)
    if result.problem.objective != "grnmap":
        notices.warning(
            f"The workbook has GRNmap's objective and bounds, with alpha {alpha:.3g}, in place of the "
            f"objective {result.problem.objective}."
        )
