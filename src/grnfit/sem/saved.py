"""What the folder of a structural equation model holds, beyond that of any findings."""

import json
import math
from pathlib import Path
from typing import Any

from grnfit.results import Findings
from grnfit.writing.formats import ARCHIVE
from grnfit.writing.records import RECORD_VERSION


def write_model(findings: Findings[Any], syntax: str, folder: Path) -> None:
    """`model.lav`, and `fit.json`, in which a figure with no value is null."""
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
