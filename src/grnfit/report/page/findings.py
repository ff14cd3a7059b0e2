"""`Findings` as a page of their own, or as a section in that of a fit."""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from grnfit.analysis.findings import Findings
from grnfit.report.analyses import findings_figure
from grnfit.report.page.findings_headline import headline, is_sound
from grnfit.report.page.findings_methods import findings_methods
from grnfit.report.page.parts import Page, Section, Table, notebook_html


def findings_page(findings: Findings, figure: Figure) -> Page:
    caption, methods = findings_methods(findings)
    sections = [
        Section("Figure", [caption], figure=figure),
        Section("Tables", tables=_tables(findings, opened=1)),
        replace(methods, tables=_facts(findings)),
    ]
    return replace(_opening(findings), sections=sections)


def findings_section(findings: Findings) -> Section:
    tables = [*_tables(findings, opened=0), *_facts(findings)]
    return Section(findings.title, findings.summary.splitlines(), "", findings_figure(findings), tables)


def findings_in_notebook(findings: Findings) -> str:
    return notebook_html(_opening(findings), findings_figure(findings), findings.table)


def _opening(findings: Findings) -> Page:
    warnings = ["This fit is improper or did not converge. Do not rely on its estimates."]
    cards = {"What the data show": findings.summary.splitlines()}
    return Page(findings.title, headline(findings), cards, warnings=[] if is_sound(findings) else warnings)


def _tables(findings: Findings, opened: int) -> list[Table]:
    filled = [(name, table) for name, table in findings.tables.items() if len(table)]
    return [
        Table(name.replace("_", " ").capitalize(), table, folded=index >= opened)
        for index, (name, table) in enumerate(filled)
    ]


def _facts(findings: Findings) -> list[Table]:
    rows = [
        (name, f"{fact:.6g}" if isinstance(fact, float) else str(fact))
        for name, fact in findings.facts.items()
        if fact == fact and fact != ""
    ]
    table = pd.DataFrame(rows, columns=["name", "value"])
    return [Table("Settings and headline numbers", table, folded=True)] if rows else []
