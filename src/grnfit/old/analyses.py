"""Analyses on disk, each in its own folder within the result that it is about."""

import json
from pathlib import Path

import pandas as pd

from grnfit.dynamics.estimation.fit import Fit
from grnfit.errors import InputError
from grnfit.formulas import unprotect
from grnfit.old.findings import Findings
from grnfit.tasks.journal import fingerprint
from grnfit.writing.csv_files import write_csv
from grnfit.writing.encoding import plain_float

RECORD = "analysis.json"
RECORD_VERSION = 1


def analysis_folder(result: Path, kind: str) -> Path:
    return result / "analyses" / kind


def fit_identity(fit: Fit) -> str:
    """Tells the analyses of this fit from those of one that it has replaced."""
    return fingerprint(fit.values)


def write_findings(findings: Findings, of_fit: str, folder: Path) -> None:
    for name, table in findings.tables.items():
        write_csv(table, folder / f"{name}.csv")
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
        "of_fit": of_fit,
    }
    (folder / RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def read_findings(folder: Path) -> tuple[Findings, str]:
    """The findings, and the identity of the fit that they are about, if any."""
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
        return Findings(record["kind"], record["title"], record["summary"], tables, facts), record["of_fit"]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except InputError:
        raise
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError(f"The files in {folder} are damaged, or were not written by grnfit.") from error


def read_analyses(result: Path, of_fit: str) -> tuple[list[Findings], list[str]]:
    """The analyses of this fit, and a sentence on each other one in its folder."""
    found, left_out = [], []
    for record in sorted(result.glob(f"analyses/*/{RECORD}")):
        try:
            findings, about = read_findings(record.parent)
            if about != of_fit:
                raise InputError("It is of an earlier fit.")
            found.append(findings)
        except InputError as error:
            left_out.append(
                f"The analysis {record.parent.name} is left out. {error} Run it again with --overwrite."
            )
    return found, left_out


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
