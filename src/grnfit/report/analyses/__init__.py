"""The figure of each analysis: `draw` in the module named after its kind."""

from importlib import import_module

from matplotlib.figure import Figure

from grnfit.analysis.findings import Findings
from grnfit.report.style import styled


@styled
def findings_figure(findings: Findings) -> Figure:
    return import_module(f"{__name__}.{findings.kind.replace('-', '_')}").draw(findings)
