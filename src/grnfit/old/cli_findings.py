"""How the `loops` and `sem` commands run."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grnfit.terminal.console import progress_bar

if TYPE_CHECKING:
    from grnfit.old.presented import Presented


def find_and_save(
    find: "Callable[..., Presented]",
    output: Path,
    overwrite: bool,
    no_report: bool,
    figures: str | None,
    **arguments: Any,
) -> None:
    """A command's other options are the arguments of `find` with the same names."""
    from grnfit.writing.folders import check_folder

    check_folder(output, overwrite)
    if "workers" in arguments:  # it runs many tasks
        with progress_bar() as progress:
            found = find(**arguments, progress=progress)
    else:
        found = find(**arguments)
    found.save(output, overwrite=overwrite, report=not no_report, figures=figures)
    print(f"{found}\nResults are in {output}")
