"""Writing files so that they appear whole or not at all, and never replace what is not grnfit's own."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grnfit.errors import InputError, listing

MANIFEST = "grnfit-files.txt"  # lists the files in a folder that grnfit wrote, and so may replace


def check_folder(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that cannot take results, before any time is spent on them."""
    with _naming_failures(folder):
        if (folder / MANIFEST).exists() and not overwrite:
            raise InputError(
                f"{folder} holds earlier results. Add --overwrite to replace them, or choose another."
            )
        tempfile.TemporaryFile(dir=_nearest_existing(folder)).close()


@contextmanager
def new_folder(folder: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a staging folder, whose files take the place of the earlier results in `folder` on success."""
    check_folder(folder, overwrite)
    with _naming_failures(folder), _staging(folder) as staging:
        yield staging
        names = sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
        earlier = own_files(folder)
        _refuse_inputs([folder / name for name in {*names, *earlier}], inputs)
        refuse_foreign(folder, names, earlier, "Choose another folder.")
        (staging / MANIFEST).write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(folder)
            return
        # The earlier results go first, so that a crash cannot leave a mixture of two runs.
        for name in earlier:
            (folder / name).unlink(missing_ok=True)
        for name in [MANIFEST, *names]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)


def check_file(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    with _naming_failures(path):
        _refuse_inputs([path], inputs)
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Add --overwrite to replace it, or choose another name.")
        tempfile.TemporaryFile(dir=_nearest_existing(path.parent)).close()


@contextmanager
def new_file(path: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a staging path, which becomes `path` on success."""
    check_file(path, overwrite, inputs)
    with _naming_failures(path), _staging(path.parent) as staging:
        yield staging / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        (staging / path.name).replace(path)


def own_files(folder: Path) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    names = (folder / MANIFEST).read_text(encoding="utf-8").splitlines()
    return {name for name in names if folder.resolve() in (folder / name).resolve().parents}


def refuse_foreign(folder: Path, names: list[str], own: set[str], advice: str) -> None:
    if foreign := [name for name in names if (folder / name).exists() and name not in own]:
        raise InputError(f"{folder} holds files that grnfit did not write: {listing(foreign)}. {advice}")


def _refuse_inputs(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    if both := {path.resolve() for path in paths} & {path.resolve() for path in inputs}:
        raise InputError(
            f"The output would replace the input {listing(map(str, both))}. Choose another place for it."
        )


def _nearest_existing(folder: Path) -> Path:
    return next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))


@contextmanager
def _staging(near: Path) -> Iterator[Path]:
    """A scratch folder on the same file system as `near`, so that moving out of it is atomic."""
    with tempfile.TemporaryDirectory(prefix=".grnfit-", dir=_nearest_existing(near)) as private:
        staging = Path(private) / "new"  # unlike its parent, this gets the user's usual permissions
        staging.mkdir()
        yield staging


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.") from error
