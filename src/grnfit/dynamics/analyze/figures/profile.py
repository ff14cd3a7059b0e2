"""Each parameter's interval, and the profiles behind the first few."""

import numpy as np
from matplotlib.figure import Figure

from grnfit.dynamics.analyze.figures.rows import MOST_ROWS, height_for, name_rows, short
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE

_MOST_CURVES, _COLUMNS = 12, 3


def draw(findings: Findings) -> Figure:
    every, profiles, limit = findings.table, findings.tables["profiles"], float(findings.facts["limit"])
    tried = profiles.groupby("parameter").value
    every = every.assign(
        left=every.lower.where(every.lower_end != "open", every.parameter.map(tried.min())),
        right=every.upper.where(every.upper_end != "open", every.parameter.map(tried.max())),
    )
    clearness = ((every.left + every.right) / (every.right - every.left)).abs().fillna(0)
    shown = every.loc[clearness.nlargest(MOST_ROWS).index]
    curves = shown.parameter[:_MOST_CURVES]
    columns = min(len(curves), _COLUMNS)
    lines = -(-len(curves) // columns)
    figure = Figure(figsize=(11.5, max(height_for(len(shown)), 1.5 * lines)), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[2, 3])[0]

    axes, rows = left.subplots(), np.arange(len(shown))
    axes.hlines(rows, shown.left, shown.right)
    axes.plot(shown.estimate, rows, "o", markersize=4, color=PALETTE[1], label="estimate")
    ends, places = (
        np.concatenate([shown.lower_end, shown.upper_end]),
        np.concatenate([shown.left, shown.right]),
    )
    marks = {"prior": ("|", "ended by the prior"), "bound": ("s", "at a bound"), "open": ("x", "open-ended")}
    for end, (marker, label) in marks.items():
        if (which := ends == end).any():
            axes.plot(
                places[which], np.tile(rows, 2)[which], marker, markersize=5, color="black", label=label
            )
    name_rows(axes, shown.parameter)
    part = f": the clearest {len(shown)} of {len(every)}" if len(shown) < len(every) else ""
    axes.set(title=f"95% intervals{part}")
    left.legend(loc="outside lower center", ncols=2)

    for place, name in enumerate(curves, 1):
        panel, curve = right.add_subplot(lines, columns, place), profiles[profiles.parameter == name]
        panel.plot(curve.value, curve.rise, ".-", markersize=4, linewidth=1)
        panel.axhline(limit, color=GREY, linestyle=":")
        panel.set_ylim(-0.2, 1.6 * limit)
        panel.locator_params(nbins=4)
        panel.set_title(short(name), fontsize=8)
    right.supylabel("rise in -2 log posterior (dotted: the 95% limit)", fontsize=9)
    right.supxlabel("value at which the parameter is held", fontsize=9)
    return figure
