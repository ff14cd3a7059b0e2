"""Analyses on disk, each in its own folder within the result that it is about."""

import json
from pathlib import Path

from grnfit.analysis.findings import Findings
from grnfit.estimation.fit import Fit
from grnfit.io.archive import FORMAT_VERSION, plain_float
from grnfit.io.output import write_csv
from grnfit.tasks.journal import fingerprint

_RECORD = "analysis.json"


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
    record = vars(findings) | {"tables": list(findings.tables), "facts": facts, "of_fit": of_fit}
    text = json.dumps({"format_version": FORMAT_VERSION} | record, indent=1)
    (folder / _RECORD).write_text(text + "\n", encoding="utf-8")
