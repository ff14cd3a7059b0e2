"""The list of what grnfit wrote in a folder: the kind of result, and each file with its checksum."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from grnfit.errors import InputError
from grnfit.writing.formats import ARCHIVE, RECORD


def checksum(path: Path) -> str:
    if path.is_dir():  # a Zarr store
        parts = sorted(f"{part.name} {checksum(part)}" for part in path.iterdir())
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 16):  # `file_digest` first clears a buffer far larger than most tables
            digest.update(block)
    return digest.hexdigest()


MANIFEST = "grnfit-files.txt"
_KIND = "# kind: "

# Version 0.1.0 listed names alone. One file tells the kind, and a later date tells an edit.
_TELLING = {ARCHIVE: "fit", "problem.yaml": "petab", "gene_levels.csv": "levels", "README.txt": "example"}
_SECONDS_TO_COPY = 10  # the files of a folder that was copied have slightly different dates
_EXAMPLES = Path(__file__).parents[1] / "examples"


@dataclass(frozen=True)
class Manifest:
    """A result's kind, and the checksum of each of its files."""

    kind: str
    checksums: Mapping[str, str]  # by the name within the folder

    @property
    def described(self) -> str:
        return f"{'an' if self.kind.startswith(tuple('aeiou')) else 'a'} {self.kind} result"

    def edited(self, folder: Path, names: Iterable[str]) -> list[str]:
        """Those of these files of ours that are no longer as they were written."""
        present = (name for name in names if name in self.checksums and (folder / name).exists())
        return [name for name in present if checksum(folder / name) != self.checksums[name]]

    def write(self, path: Path) -> None:
        lines = [_KIND + self.kind, *map("\t".join, sorted(self.checksums.items()))]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def manifest_beside(file: Path) -> Path:
    """A file that is written alone has a hidden list of its own, so that no two runs share one."""
    return file.with_name(f".{file.name}.grnfit")


def read_manifest(path: Path) -> Manifest | None:
    if not path.exists():
        return None
    folder = path.parent
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    kind = lines.pop(0).removeprefix(_KIND) if lines and lines[0].startswith(_KIND) else None
    listed = (line.partition("\t") for line in lines if "\0" not in line)
    own = {
        name: digest for name, _, digest in listed if folder.resolve() in (folder / name).resolve().parents
    }
    return Manifest(kind, own) if kind else _from_names(path, list(own))


def _from_names(manifest: Path, names: list[str]) -> Manifest:
    folder = manifest.parent
    kind = next((kind for name, kind in _TELLING.items() if name in names), "prep")
    if RECORD in names:
        try:
            kind = str(json.loads((folder / RECORD).read_bytes())["kind"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{folder / RECORD} is damaged. Delete its folder, or choose another."
            ) from error
    written = manifest.stat().st_mtime + _SECONDS_TO_COPY

    def as_written(path: Path) -> str:
        digest = checksum(path)
        if kind == "example":
            is_intact = digest in map(checksum, _EXAMPLES.glob(f"*/{path.name}"))
        else:
            is_intact = path.stat().st_mtime <= written
        return digest if is_intact else "edited"

    return Manifest(kind, {name: as_written(folder / name) for name in names if (folder / name).is_file()})
