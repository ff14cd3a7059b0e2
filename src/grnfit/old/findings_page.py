"""`Findings` as a page of their own."""

from dataclasses import replace

from matplotlib.figure import Figure

from grnfit.old.figures import findings_figure
from grnfit.old.findings import Findings
from grnfit.old.findings_headline import headline, is_sound
from grnfit.old.findings_methods import findings_methods
from grnfit.old.findings_section import fact_tables, result_tables
from grnfit.page.parts import Page, Section, notebook_html


def findings_page(findings: Findings, figure: Figure) -> Page:
    caption, methods = findings_methods(findings)
    sections = [
        Section("Figure", [caption], figure=figure),
        Section("Tables", tables=result_tables(findings, opened=1)),
        replace(methods, tables=fact_tables(findings)),
    ]
    return replace(_opening(findings), sections=sections)


def findings_in_notebook(findings: Findings) -> str:
    return notebook_html(_opening(findings), findings_figure(findings), findings.table)


def _opening(findings: Findings) -> Page:
    warnings = ["This fit is improper or did not converge. Do not rely on its estimates."]
    cards = {"What the data show": findings.summary.splitlines()}
    return Page(findings.title, headline(findings), cards, warnings=[] if is_sound(findings) else warnings)
