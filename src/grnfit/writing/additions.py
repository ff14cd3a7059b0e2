"""Adding files to a result folder."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grnfit.errors import InputError, listing
from grnfit.writing.folders import MANIFEST, check_folder, new_file


@contextmanager
def adding_to(folder: Path) -> Iterator[Path]:
    """Yield a staging folder, whose files join grnfit's own in `folder` on success, and replace no others."""
    check_folder(folder, overwrite=True)
    with tempfile.TemporaryDirectory() as staging:
        yield Path(staging)
        names, manifest = sorted(path.name for path in Path(staging).iterdir()), folder / MANIFEST
        own = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
        if foreign := [name for name in names if (folder / name).exists() and name not in own]:
            raise InputError(
                f"{folder} holds files that grnfit did not write: {listing(foreign)}. Move them."
            )
        with new_file(manifest, overwrite=True) as path:
            path.write_text("".join(f"{name}\n" for name in sorted({*own, *names})), encoding="utf-8")
        for name in names:
            with new_file(folder / name, overwrite=True) as path:
                shutil.copyfile(Path(staging) / name, path)
