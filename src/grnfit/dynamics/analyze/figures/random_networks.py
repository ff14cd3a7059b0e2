"""The real network among the random ones."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE


def draw(findings: Findings) -> Figure:
    real, controls = findings.table.iloc[0], findings.table.iloc[1:].dropna()
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    scores, errors = figure.subplots(1, 2)
    scores.hist(controls.score, bins=20, color=GREY, label="random networks")
    scores.axvline(real.score, color=PALETTE[1], linewidth=2, label="real network")
    scores.yaxis.set_major_locator(MaxNLocator(integer=True))
    title = f"{findings.facts['as_good']} of {findings.facts['count']} score as well"
    scores.set(xlabel="score (lower is better)", ylabel="networks")
    scores.set_title(f"{title}: p = {findings.facts['p']:.2g}")
    errors.plot(controls.effective_parameters, controls.lse, "o", color=GREY, markersize=4)
    errors.plot(real.effective_parameters, real.lse, "D", color=PALETTE[1])
    errors.set(xlabel="effective parameters", ylabel="mean squared error", title="Error against freedom")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
