"""`Findings` as a section in the page of a fit, which so loads nothing of `loops` or `sem`."""

import pandas as pd

from grnfit.old.figures import findings_figure
from grnfit.old.findings import Findings
from grnfit.page.parts import Section, Table


def findings_section(findings: Findings) -> Section:
    tables = [*result_tables(findings, opened=0), *fact_tables(findings)]
    return Section(findings.title, findings.summary.splitlines(), "", findings_figure(findings), tables)


def result_tables(findings: Findings, opened: int) -> list[Table]:
    filled = [(name, table) for name, table in findings.tables.items() if len(table)]
    return [
        Table(name.replace("_", " ").capitalize(), table, folded=index >= opened)
        for index, (name, table) in enumerate(filled)
    ]


def fact_tables(findings: Findings) -> list[Table]:
    rows = [
        (name, f"{fact:.6g}" if isinstance(fact, float) else str(fact))
        for name, fact in findings.facts.items()
        if fact == fact and fact != ""
    ]
    table = pd.DataFrame(rows, columns=["name", "value"])
    return [Table("Settings and headline numbers", table, folded=True)] if rows else []
