"""`grnfit.export`: a fit, or the tables for one, in another tool's format."""

import math
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from grnfit.dynamics.export.formats import Format, workbook_alpha
from grnfit.dynamics.export.options import ExportOptions
from grnfit.dynamics.grnmap.export import write_input_workbook
from grnfit.dynamics.result import load
from grnfit.dynamics.saved import ARCHIVE
from grnfit.errors import InputError, listing, notices
from grnfit.inference.objectives import GRNMAP
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.options import given, only, takes
from grnfit.reading.experiment import input_files
from grnfit.reading.options import StudyInputs
from grnfit.reading.study import read_study
from grnfit.reading.tables.sources import path_of
from grnfit.writing.folders import new_file, new_folder
from grnfit.writing.manifest import checksum


@takes(ExportOptions)
def export(
    source: Any,
    path: str | PathLike[str],
    format: str | None = None,
    *,
    expression: Any = None,
    **options: Unpack[ExportOptions],
) -> Path:
    """Write a fit for another tool, and return the path. What the format cannot express is refused.

    Args:
        source: A `Result`, or the folder of one. For a GRNmap workbook with no fit, a network.
        path: The file to write or, for PEtab, the folder.
        format: "sif", "graphml", "grnmap", "sbml" or "petab". By default the path's extension decides.
        expression: For a workbook with no fit, the data, as `fit` takes them.
    """
    path = Path(path).expanduser()
    kind, tables = Format.for_path(path, format), only(StudyInputs, options)
    condition, alpha, overwrite = options["condition"], options["alpha"], options["overwrite"]
    kind.check_name(path)
    if condition is not None and not kind.one_condition:
        raise InputError("Only SBML holds one condition, so leave out: condition.")
    if alpha is not None and not kind.holds_input:
        raise InputError("Only a GRNmap workbook takes a penalty, so leave out: alpha.")
    if alpha is not None and not 0 <= alpha < math.inf:
        raise InputError(f"alpha must be a number that is zero or more, not {alpha}.")
    if any(data is not None for data in (expression, tables["steady_states"], tables["knockouts"])):
        if not kind.holds_input:
            raise InputError(f"The format {kind} needs a fit. Run `grnfit fit`, and export its folder.")
        if options["trust"]:
            raise InputError("A workbook cannot say which regulators are trusted, so leave out: trust.")
        study = read_study(source, expression, **tables)
        problem = pose(replace(study, objective=GRNMAP, kinetics=options["kinetics"] or study.kinetics))
        with new_file(path, str(kind), overwrite, input_files(source, expression, tables)) as staging:
            write_input_workbook(problem, staging, workbook_alpha(alpha))
        return path

    result = _result(source)
    if unused := ["kinetics"] * bool(options["kinetics"]) + list(given(StudyInputs, options)):
        raise InputError(f"A fit holds all of its own input, so leave out: {listing(unused)}.")
    place = (
        new_folder(path, str(kind), overwrite, kind.files)
        if kind.files
        else new_file(path, str(kind), overwrite, _inputs_of(result, path))
    )
    with place as staging:
        kind.write(result, staging, condition, alpha)
    if not kind.holds_input and not getattr(result, "converged", True):  # a regression has no search
        notices.warning("The fit did not converge, so the values exported are not an optimum.")
    return path


def _result(source: Any) -> Any:
    if isinstance(getattr(source, "problem", None), Problem):
        return source
    folder = path_of(source)
    if folder is None or (folder.is_file() and folder.name != ARCHIVE):
        raise InputError(
            "Export a fit (the folder that `grnfit fit` wrote) or, for a GRNmap workbook, give "
            "--network with --expression and --degradation."
        )
    return load(folder)


def _inputs_of(result: Any, path: Path) -> Iterable[Path]:
    """`path`, if the fit was made from it."""
    sums = {digest for _, digest in result.checksums}
    return [path] if path.is_file() and checksum(path) in sums else []
