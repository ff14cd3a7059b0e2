"""What every analysis command does."""

from pathlib import Path
from typing import Any

from grnfit.terminal.console import progress_bar


def ask(kind: str, folder: Path, overwrite: bool, **options: Any) -> None:
    from grnfit.dynamics.analyze import api as analyze
    from grnfit.dynamics.result import load
    from grnfit.old.analyses import analysis_folder
    from grnfit.writing.folders import check_folder

    result = load(folder)
    folder = folder if folder.is_dir() else folder.parent
    check_folder(analysis_folder(folder, kind), overwrite)
    with progress_bar() as progress:
        found = getattr(analyze, kind.replace("-", "_"))(result, progress=progress, **options)
    print(f"{found}\nTables and a figure are in {found.save(folder, overwrite=overwrite)}")
    print(f"To add it to the report, run: grnfit report {folder}")
