"""The real loops' p-values beside those of loops with shuffled targets."""

import numpy as np
from matplotlib.figure import Figure

from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE


def draw(findings: Findings) -> Figure:
    real, shuffled = (
        np.sort(findings.tables[name]["p_support"].to_numpy(float)) for name in ("loops", "shuffled")
    )
    fdr, found = float(findings.facts["fdr"]), int(findings.facts["discoveries"])
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    spread, tail = figure.subplots(1, 2)
    bins = np.linspace(0, 1, 21)
    for p, colour, label in ((shuffled, GREY, "shuffled targets"), (real, PALETTE[0], "real loops")):
        if len(p):
            shares = np.histogram(p - 1e-12, bins)[0] / len(p)  # a bin holds its upper end
            spread.stairs(shares, bins, color=colour, linewidth=1.5)
            tail.plot(np.arange(1, len(p) + 1) / len(p), p, ".", color=colour, markersize=4, label=label)
    ranks = np.arange(1, len(real) + 1) / len(real)
    if found:
        tail.plot(ranks[:found], real[:found], ".", color=PALETTE[1], label="discoveries")
    ends = np.array([min(0.5 / len(real), 0.1), 1])
    spread.axhline(0.05, color="black", linewidth=0.8, linestyle=":")
    tail.plot(ends, ends, color="black", linewidth=0.8, linestyle=":", label="chance")
    tail.plot(ends, fdr * ends, color=PALETTE[1], linewidth=0.8, label=f"false discovery rate {fdr:g}")
    spread.set(
        xlabel="p_support", ylabel="share of loops", title="Small p-values support a loop", xlim=(0, 1)
    )
    tail.set(xscale="log", yscale="log", xlabel="rank, as a share of the loops", ylabel="p_support")
    tail.set(xlim=(ends[0], 1.1), ylim=(float(findings.facts["smallest_p"]) / 2, 1.3))
    for axis in (tail.xaxis, tail.yaxis):  # the default labels are formulas, which our style shows as typed
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    tail.set_title(f"Discoveries: {found:,} of {len(real):,}")
    figure.legend(loc="outside lower center", ncols=5)
    return figure
