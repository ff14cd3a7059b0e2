"""The bytes of an input file, and the limits on their size."""

import gzip
import zlib
from pathlib import Path

from grnfit.errors import InputError, suggestion

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
MAX_COUNTS = {"lines": 20_000_000, "genes": 1_000_000, "samples": 100_000, "edges": 10_000_000}


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    if not path.exists():
        beside = [file.name for file in path.parent.glob("*")]
        raise InputError(f"{path}: there is no such file.{suggestion(path.name, beside)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            content = bytearray()
            while block := stream.read(1 << 16):
                content += block
                check_bytes(str(path), len(content))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    return bytes(content)


def check_bytes(name: str, count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(
            f"{name} holds over {MAX_BYTES:,} bytes, the limit. Keep only the rows that you need."
        )


def check_cells(name: str, count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"{name} spans over {MAX_CELLS:,} cells, the limit. Keep only the rows that you need."
        )


def check_table(name: str, cells: int) -> None:
    """A table may have headings and a few other columns beside the most values that are allowed."""
    check_cells(name, int(cells / 1.02))


def check_counts(name: str, **counts: int) -> None:
    for what, count in counts.items():
        if count > MAX_COUNTS[what]:
            raise InputError(
                f"{name} has {count:,} {what}, and the limit is {MAX_COUNTS[what]:,}. Keep fewer."
            )
