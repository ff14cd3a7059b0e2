"""The height at which each start ended, and the weights' spread over them."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from grnfit.dynamics.analyze.figures.rows import MOST_ROWS, height_for, name_rows, weights_or_all
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE


def draw(findings: Findings) -> Figure:
    every, what = weights_or_all(findings.table)
    shown = every.nlargest(MOST_ROWS, "sd").sort_values("estimate", ascending=False)
    figure = Figure(figsize=(10, height_for(len(shown))), layout="constrained")
    heights, spread = figure.subplots(1, 2)

    ends, fitted = np.sort(findings.tables["runs"].objective.dropna()), float(findings.facts["objective"])
    heights.plot(np.arange(1, ends.size + 1), ends, "o", markersize=3)
    heights.axhline(fitted, color=PALETTE[1], linewidth=1, label="this fit", zorder=0)
    # Without a least range, rounding error would look like a spread.
    heights.update_datalim([(1, fitted + 0.002 * abs(fitted))])
    heights.autoscale_view()
    heights.ticklabel_format(useOffset=False, style="plain")
    heights.xaxis.set_major_locator(MaxNLocator(integer=True))
    heights.set(xlabel="starts, best first", ylabel="objective", title="Where the starts ended")
    heights.legend(loc="upper left")

    rows = np.arange(len(shown))
    spread.hlines(rows, shown.lowest, shown.highest, color=GREY, linewidth=1, label="range")
    spread.hlines(rows, shown["mean"] - shown.sd, shown["mean"] + shown.sd, linewidth=3, label="mean ± sd")
    spread.plot(shown.estimate, rows, "o", markersize=4, color=PALETTE[1], label="this fit")
    name_rows(spread, shown.parameter)
    part = f": the widest {len(shown)} of {len(every):,}" if len(shown) < len(every) else ""
    spread.set(xlabel=what, title=f"Spread over the starts{part}")
    spread.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
