"""The figure of each analysis: `draw` in the module named after its kind."""

from importlib import import_module

from matplotlib.figure import Figure

from grnfit.old.findings import Findings
from grnfit.page.style import styled


@styled
def findings_figure(findings: Findings) -> Figure:
    home = {"loop": "loops", "sem": "sem"}.get(findings.kind.split("-")[0], "dynamics.analyze")
    return import_module(f"grnfit.{home}.figures.{findings.kind.replace('-', '_')}").draw(findings)
