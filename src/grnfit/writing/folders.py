"""Writing results so that they appear whole or not at all.

Only an earlier result of the same kind is replaced, and never a file that the user has made or edited.
"""

import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grnfit.errors import InputError, listing
from grnfit.options import of_type
from grnfit.writing.manifest import MANIFEST, Manifest, checksum, manifest_beside, read_manifest
from grnfit.writing.staging import (
    exchange,
    keeping_on_failure,
    naming_failures,
    nearest_existing,
    scratch_near,
)


def check_folder(
    folder: Path, kind: str, overwrite: bool, names: Collection[str] = (), inputs: Iterable[Path] = ()
) -> list[str]:
    """Refuse a folder that cannot take this result, before any time is spent on it.

    `names` are files that the result will have. Returns the files that it will replace.
    """
    of_type("overwrite", bool | None, overwrite)
    with naming_failures(folder):
        found = read_manifest(folder / MANIFEST)
        if found and found.kind != kind:
            raise InputError(
                f"{folder} holds {found.described}, and --overwrite replaces only one of the same kind "
                f"({kind}). Choose another folder, such as {folder / kind}."
            )
        earlier = found or Manifest(kind, {})
        _refuse_inputs([folder / name for name in {*names, *earlier.checksums}], inputs)
        _refuse_users_files(
            folder, earlier, {*names, *earlier.checksums}, "Move them, or choose another folder."
        )
        if found and not overwrite:
            raise InputError(
                f"{folder} holds earlier results. Add --overwrite to replace them, or choose another."
            )
        tempfile.TemporaryFile(dir=nearest_existing(folder)).close()
    return list(earlier.checksums)


@contextmanager
def new_folder(
    folder: Path, kind: str, overwrite: bool = False, names: Collection[str] = (), inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield a staging folder, whose files take the place of the earlier results in `folder` on success."""
    inputs = list(inputs)
    check_folder(folder, kind, overwrite, names, inputs)
    with naming_failures(folder), scratch_near(folder) as staging:
        yield staging
        written = _checksums(staging)
        Manifest(kind, written).write(staging / MANIFEST)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(folder)
            return
        with keeping_on_failure(staging, folder):
            earlier = check_folder(folder, kind, overwrite, written, inputs)
            exchange(folder, [*earlier, MANIFEST], staging, [MANIFEST, *written])


@contextmanager
def adding_to(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a staging folder, whose files join grnfit's own in `folder` on success, and replace no others."""
    with naming_failures(folder), scratch_near(folder) as staging:
        yield staging
        written, earlier = _checksums(staging), read_manifest(folder / MANIFEST) or Manifest(kind, {})
        _refuse_users_files(folder, earlier, written, "Move them.")
        Manifest(kind, {**earlier.checksums, **written}).write(staging / MANIFEST)
        exchange(folder, [*written, MANIFEST], staging, [MANIFEST, *written])


def check_file(path: Path, kind: str, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    of_type("overwrite", bool | None, overwrite)
    with naming_failures(path):
        _refuse_inputs([path], inputs)
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        around = read_manifest(path.parent / MANIFEST) if path.exists() else None
        if around and any(path.samefile(own) for own in _present(path.parent, [MANIFEST, *around.checksums])):
            raise InputError(f"{path} is part of {around.described}. Choose another name.")
        # An empty file, such as a script's temporary one, holds nothing to lose.
        if path.exists() and not (path.is_file() and path.lstat().st_size == 0):
            _refuse_users_file(path, kind)
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Add --overwrite to replace it, or choose another name.")
        tempfile.TemporaryFile(dir=nearest_existing(path.parent)).close()


@contextmanager
def new_file(path: Path, kind: str, overwrite: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a staging path, which becomes `path` on success."""
    inputs = list(inputs)
    check_file(path, kind, overwrite, inputs)
    with naming_failures(path), scratch_near(path.parent) as staging:
        yield (staged := staging / path.name)
        Manifest(kind, _checksums(staging)).write(manifest_beside(staged))
        path.parent.mkdir(parents=True, exist_ok=True)
        with keeping_on_failure(staged, path):
            check_file(path, kind, overwrite, inputs)
            names = [manifest_beside(path).name, path.name]
            exchange(path.parent, names, staging, names)


def _present(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name).exists()]


def _checksums(staging: Path) -> dict[str, str]:
    files = sorted(path for path in staging.rglob("*") if path.is_file())
    return {path.relative_to(staging).as_posix(): checksum(path) for path in files}


def _refuse_users_files(folder: Path, earlier: Manifest, names: Collection[str], advice: str) -> None:
    foreign = [name for name in names if name not in earlier.checksums and (folder / name).exists()]
    theirs = {"that grnfit did not write": foreign, "that have been edited": earlier.edited(folder, names)}
    if found := [f"files {how}: {listing(sorted(files))}" for how, files in theirs.items() if files]:
        raise InputError(f"{folder} holds {'; and '.join(found)}. These are never replaced. {advice}")


def _refuse_users_file(path: Path, kind: str) -> None:
    earlier = read_manifest(manifest_beside(path))
    if not earlier or path.name not in earlier.checksums:
        fault = "exists, and there is no record that grnfit wrote it"
    elif earlier.kind != kind:
        fault = f"is another kind of result ({earlier.kind}, not {kind})"
    elif earlier.edited(path.parent, [path.name]):
        fault = "has been edited"
    else:
        return
    raise InputError(f"{path} {fault}, so it is never replaced. Move it, or choose another name.")


def _refuse_inputs(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    if both := {path.resolve() for path in paths} & {path.resolve() for path in inputs}:
        raise InputError(
            f"The output would replace the input {listing(map(str, both))}. Choose another place for it."
        )
