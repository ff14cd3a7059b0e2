"""The path diagram of a fitted structural equation model."""

from matplotlib.figure import Figure

from grnfit.old.findings import Findings
from grnfit.sem.figures.paths import path_diagram


def draw(findings: Findings) -> Figure:
    figure = path_diagram(findings.table)
    if not findings.facts["proper"]:
        figure.suptitle("Improper fit: do not rely on these weights")
    return figure
