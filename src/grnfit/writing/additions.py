"""Adding files to a result folder."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grnfit.writing.folders import MANIFEST, check_folder, new_file, own_files, refuse_foreign


@contextmanager
def adding_to(folder: Path) -> Iterator[Path]:
    """Yield a staging folder, whose files join grnfit's own in `folder` on success, and replace no others."""
    check_folder(folder, overwrite=True)
    with tempfile.TemporaryDirectory() as staging:
        yield Path(staging)
        names, own = sorted(path.name for path in Path(staging).iterdir()), own_files(folder)
        refuse_foreign(folder, names, own, "Move them.")
        with new_file(folder / MANIFEST, overwrite=True) as path:
            path.write_text("".join(f"{name}\n" for name in sorted({*own, *names})), encoding="utf-8")
        for name in names:
            with new_file(folder / name, overwrite=True) as path:
                shutil.copyfile(Path(staging) / name, path)
