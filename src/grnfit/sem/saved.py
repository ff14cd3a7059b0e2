"""The folder of a structural equation model."""

import json
import math
from pathlib import Path

from grnfit.dynamics.saved import ARCHIVE
from grnfit.old.analyses import RECORD_VERSION, write_findings
from grnfit.old.findings import Findings


def write_results(findings: Findings, syntax: str, folder: Path) -> None:
    """The tables, `analysis.json`, `model.lav`, and `fit.json`, in which a figure with no value is null."""
    write_findings(findings, "", folder)
    for name, table in findings.tables.items():
        if "op" in table:  # scripts match on lavaan's operator, which is not the user's text
            path = folder / f"{name}.csv"
            path.write_bytes(path.read_bytes().replace(b",'=~,", b",=~,"))
    (folder / "model.lav").write_text(syntax, encoding="utf-8")
    facts = {
        name: None if isinstance(fact, float) and not math.isfinite(fact) else fact
        for name, fact in findings.facts.items()
    }
    record = {"format_version": RECORD_VERSION, "kind": findings.kind} | facts | {"model": syntax}
    (folder / ARCHIVE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
