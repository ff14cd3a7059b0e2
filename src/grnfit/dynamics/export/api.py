"""`grnfit.export`: a fit, or the tables for one, in another tool's format."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from grnfit.dynamics.export.formats import ExportOptions, Format
from grnfit.dynamics.result import Result, load
from grnfit.dynamics.saved import ARCHIVE
from grnfit.errors import InputError, listing
from grnfit.options import given, takes
from grnfit.reading.options import StudyInputs
from grnfit.reading.tables.sources import path_of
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
    kind = Format.for_path(path, format)
    kind.check(path, options)
    if any(data is not None for data in (expression, options["steady_states"], options["knockouts"])):
        kind.export_tables(source, expression, path, options)
        return path

    result = _result(source)
    if unused := ["kinetics"] * bool(options["kinetics"]) + list(given(StudyInputs, options)):
        raise InputError(f"A fit holds all of its own input, so leave out: {listing(unused)}.")
    with kind.staging(path, options["overwrite"], _inputs_of(result, path)) as staging:
        kind.write(result, staging, options)
    kind.note_convergence(result)
    return path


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


def _inputs_of(result: Result, path: Path) -> Iterable[Path]:
    """`path`, if the fit was made from it."""
    sums = {digest for _, digest in result.checksums}
    return [path] if path.is_file() and checksum(path) in sums else []
