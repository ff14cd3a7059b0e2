"""`analysis.json`, with the tables that it lists."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from grnfit.errors import InputError, listing
from grnfit.writing.csv_files import unprotect, write_csv
from grnfit.writing.encoding import plain_float
from grnfit.writing.formats import DATA, RECORD
from grnfit.writing.manifest import MANIFEST, read_manifest

RECORD_VERSION = 1


@dataclass(frozen=True, eq=False)
class Record:
    """The content of `analysis.json`, with its tables."""

    kind: str
    title: str
    summary: str
    tables: Mapping[str, pd.DataFrame]
    facts: Mapping[str, Any]
    of_fit: str  # the identity of the fit that it is about, if any
    data: bytes = b""  # the content of `DATA`, if the result has one
    common_names: Mapping[str, str] = field(default_factory=dict)


def write_record(findings: Record, folder: Path) -> None:
    for name, table in findings.tables.items():
        write_csv(table, folder / f"{name}.csv")
    if findings.data:
        (folder / DATA).write_bytes(findings.data)
    facts = {
        name: fact if isinstance(fact, str | int) else plain_float(fact)
        for name, fact in findings.facts.items()
    }
    record = {
        "format_version": RECORD_VERSION,
        "kind": findings.kind,
        "title": findings.title,
        "summary": findings.summary,
        "tables": list(findings.tables),
        "text_columns": {name: _text_columns(table) for name, table in findings.tables.items()},
        "facts": facts,
        "of_fit": findings.of_fit,
    } | ({"common_names": dict(findings.common_names)} if findings.common_names else {})
    (folder / RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def read_record(folder: Path) -> Record:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if record["format_version"] > RECORD_VERSION:
            raise InputError(f"{folder} was written by a newer grnfit. Upgrade grnfit to open it.")
        tables = {
            name: _read_table(folder / f"{name}.csv", record["text_columns"][name])
            for name in record["tables"]
        }
        facts = {
            name: float(fact) if fact in ("nan", "inf", "-inf") else fact
            for name, fact in record["facts"].items()
        }
        data = (folder / DATA).read_bytes() if (folder / DATA).is_file() else b""
        parts = record["kind"], record["title"], record["summary"], tables, facts, record["of_fit"], data
        return Record(*parts, dict(record.get("common_names", {})))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except InputError:
        raise
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError(
            f"{folder / RECORD} or its tables are damaged, or were not written by grnfit."
        ) from error


def edited_parts(folder: Path, record: Record) -> list[str]:
    """Those of the record's files that are no longer as they were written."""
    written = read_manifest(folder / MANIFEST)
    return written.edited(folder, [RECORD, *(f"{name}.csv" for name in record.tables)]) if written else []


@contextmanager
def blaming_edits(folder: Path, record: Record) -> Iterator[None]:
    """An edit, such as a deleted column, can make what uses a record fail in any way."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if not (edited := edited_parts(folder, record)):
            raise
        raise InputError(
            f"grnfit cannot use {listing(edited)} in {folder} as edited. Undo the edit, or delete the folder."
        ) from error


def _text_columns(table: pd.DataFrame) -> list[str]:
    """So that a gene named NA or 007 is read back as it was."""
    return [str(name) for name, column in table.items() if pd.api.types.infer_dtype(column) == "string"]


def _read_table(path: Path, text_columns: list[str]) -> pd.DataFrame:
    # pandas 3 looks for missing values even in what a converter returns, so only other columns may have any.
    gaps = {name: [""] for name in pd.read_csv(path, nrows=0).columns if name not in text_columns}
    text = dict.fromkeys(text_columns, unprotect)
    table = pd.read_csv(
        path, converters=text, keep_default_na=False, na_values=gaps, float_precision="round_trip"
    )
    return table.rename(columns=unprotect)
