"""A panel for each test of one loop, since their p-values point opposite ways."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grnfit.dynamics.analyze.figures.rows import short
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE

_BOOTSTRAPS = {
    "lack_of_fit": ("small is against the model", "squared error / noise variance"),
    "paper_bootstrap": ("circular: evidence of nothing", "squared error"),
}


def draw(findings: Findings) -> Figure:
    facts, names = findings.facts, [name for name in _BOOTSTRAPS if name in findings.tables]
    count = len(names) + ("p_support" in facts)
    figure = Figure(figsize=(1 + 4 * count, 3.4), layout="constrained")
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    if "p_support" in facts:
        _ranks(panels.pop(0), findings)
    for axes, name in zip(panels, names, strict=True):
        simulated, (meaning, label) = findings.tables[name].simulated.to_numpy(float), _BOOTSTRAPS[name]
        axes.hist(simulated[np.isfinite(simulated)], 30, color=GREY, label="simulated from the fit")
        axes.axvline(float(facts[f"{name}_observed"]), color=PALETTE[1], label="the data")
        axes.set(title=f"p_{name} = {facts[f'p_{name}']:.2g}\n{meaning}", xlabel=label, ylabel="refits")
        axes.margins(y=0.25)
        axes.legend(loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    return figure


def _ranks(axes: Axes, findings: Findings) -> None:
    facts = findings.facts
    x, y, z = (short(str(facts[role])) for role in "xyz")
    labels = [f"both -> {z}", f"{x} -> {y}", f"{x} -> {z}", f"{y} -> {z}"]
    p = np.array([facts[name] for name in ("p_support", "p_xy", "p_xz", "p_yz")], dtype=float)
    axes.scatter(p, range(4), color=[PALETTE[1], *[PALETTE[0]] * 3])
    axes.axvline(0.05, color="black", linewidth=0.8, linestyle=":")
    axes.set_yticks(range(4), labels)
    axes.set(xscale="log", xlim=(min(p.min() / 2, 0.005), 1.2), ylim=(3.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("p against random regulators (dotted: 0.05)")
    axes.set_title(f"p_support = {p[0]:.2g}\nsmall is for the regulation")
