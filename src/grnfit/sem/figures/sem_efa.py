"""The scree plot of a factor analysis."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from grnfit.old.findings import Findings
from grnfit.page.style import GREY

_FEWEST_SHOWN = 30


def draw(findings: Findings) -> Figure:
    count = int(findings.facts["factors"])
    table = findings.tables["eigenvalues"][: max(_FEWEST_SHOWN, 2 * count)]
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(table["factor"], table["eigenvalue"], "o-", label="data")
    axes.plot(table["factor"], table["chance"], "--", label="unrelated genes (95th percentile)")
    axes.axhline(1, color=GREY, linewidth=0.8, label="eigenvalue rule")
    axes.set(xlabel="Factor", ylabel="Eigenvalue", ylim=(0, None), title=f"Factors extracted: {count}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure
