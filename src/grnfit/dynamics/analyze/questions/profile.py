"""Profile likelihood: one parameter is moved step by step, and all others are refitted.

The 95% interval holds the values at which -2 log posterior is within `LIMIT` of its minimum.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import first_faults, free_parameters
from grnfit.errors import Faults, listing, suggestion
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.cost import Cost
from grnfit.inference.fit import Fit
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.inference.profile_likelihood import LIMIT, LikelihoodProfiler
from grnfit.inference.uncertainty import as_standard, posterior_cost
from grnfit.numerics import Floats
from grnfit.tasks import Runner

_MOST_UNKNOWNS, _MOST_PROFILES, _RIVALS = 5_000, 500, 8
_MOST_CURVES, _COLUMNS = 12, 3


class ProfileLikelihood(Analysis):
    """Profile-likelihood intervals, with the profile behind each."""

    kind, heading = "profile", "Profile-likelihood intervals"

    def _fill(self, figure: Drawing) -> None:
        """Each parameter's interval, and the profiles behind the first few."""
        from grnfit.dynamics.analyze.panels import MOST_ROWS, height_for, name_rows, parameter_label
        from grnfit.page.style import GREY, PALETTE

        every, profiles, limit = self.table, self.tables["profiles"], self.facts["limit"]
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
        figure.set_size_inches(11.5, max(height_for(len(shown)), 1.5 * lines))
        left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[2, 3])[0]

        axes, rows = left.subplots(), np.arange(len(shown))
        axes.hlines(rows, shown.left, shown.right)
        axes.plot(shown.estimate, rows, "o", markersize=4, color=PALETTE[1], label="estimate")
        ends = np.concatenate([shown.lower_end, shown.upper_end])
        places, both = np.concatenate([shown.left, shown.right]), np.tile(rows, 2)
        marks = {
            "prior": ("|", "ended by the prior"),
            "bound": ("s", "at a bound"),
            "open": ("x", "open-ended"),
        }
        for end, (marker, label) in marks.items():
            if (which := ends == end).any():
                axes.plot(places[which], both[which], marker, markersize=5, color="black", label=label)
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
            panel.set_title(parameter_label(name), fontsize=8)
        right.supylabel("rise in -2 log posterior (dotted: the 95% limit)", fontsize=9)
        right.supxlabel("value at which the parameter is held", fontsize=9)


def profile(fit: Fit, *, parameters: str | Sequence[str] | None, runner: Runner) -> ProfileLikelihood:
    faults = first_faults(fit, most_unknowns=_MOST_UNKNOWNS)
    faults.raise_if_any()
    chosen = _choose(fit, [parameters] if isinstance(parameters, str) else parameters or [WEIGHT], faults)
    standard = as_standard(fit, runner)
    problem, cost = standard.problem, posterior_cost(standard)
    ends = runner.map("Refining", partial(_refine, cost), [end.point for end in standard.minima[:_RIVALS]])
    minima = np.array([point for _, point in sorted(ends, key=lambda end: end[0])])
    unknowns = problem.system.unknowns_of(chosen.index.to_numpy())
    picks = sparse.eye_array(minima.shape[1], format="csr")[unknowns]
    spreads = np.sqrt(LaplaceCovariance.at(cost, minima[0]).variances(picks))
    tasks = [(int(k), side * float(sd)) for k, sd in zip(unknowns, spreads, strict=True) for side in (-1, 1)]
    profiler = LikelihoodProfiler(cost, minima)
    walks = runner.map("Profiling", profiler.walk, tasks)
    # A walk may come upon a better minimum than the search did, and all rises are measured from the best.
    floor = min((held for points in walks for held in points), key=lambda held: held.cost)

    rows, curves = [], []
    for name, unknown, down, up in zip(chosen.parameter, unknowns, walks[::2], walks[1::2], strict=True):
        natural = np.exp if problem.logged[unknown] else np.asarray
        points = sorted({held.value: held for held in down + up}.values(), key=lambda held: held.value)
        lower, lower_end = profiler.end(points[::-1], floor, cost.space.lower[unknown], -1)
        upper, upper_end = profiler.end(points, floor, cost.space.upper[unknown], 1)
        rows.append((float(natural(lower)), float(natural(upper)), lower_end, upper_end))
        values, rises = np.array([(held.value, held.cost - floor.cost) for held in points]).T
        curves.append(pd.DataFrame({"parameter": name, "value": natural(values), "rise": rises}))
    bounds = pd.DataFrame(rows, columns=["lower", "upper", "lower_end", "upper_end"])
    intervals = chosen.reset_index(drop=True).join(bounds)
    tables = {"intervals": intervals, "profiles": pd.concat(curves, ignore_index=True)}
    return ProfileLikelihood._about(fit, _summary(intervals), tables, {"limit": LIMIT})


def _choose(fit: Fit, names: Sequence[str], faults: Faults) -> pd.DataFrame:
    def key(name: str) -> str:
        return "".join(name.split()).casefold()

    free = free_parameters(fit)
    spellings = [free.kind, free.parameter, free.parameter.str.removeprefix("weight ")]
    keys = np.array([spelling.map(key) for spelling in spellings])
    wanted = np.zeros(len(free), dtype=bool)
    for name in names:
        wanted |= (matches := (keys == key(name)).any(axis=0))
        if not matches.any():
            hint = (
                suggestion(name, pd.concat(spellings))
                or f" Give a kind, or a name such as '{spellings[2].iloc[0]}'."
            )
            faults.add(f"This fit has no free parameter '{name}'.{hint}")
    if wanted.sum() > _MOST_PROFILES:
        faults.add(
            f"That is {wanted.sum():,} profiles, above the limit of {_MOST_PROFILES}. Name fewer parameters."
        )
    faults.raise_if_any()
    return free[wanted]


def _refine(cost: Cost, start: Floats) -> tuple[float, Floats]:
    solution = cost.minimise(start)
    return solution.cost, solution.point


def _summary(intervals: pd.DataFrame) -> str:
    weights, ends = intervals[intervals.kind == WEIGHT], intervals[["lower_end", "upper_end"]]
    called = weights.parameter[(weights.lower > 0) | (weights.upper < 0)].str.removeprefix("weight ")
    sentences = [f"Parameters profiled: {len(intervals)}."]
    if len(weights):
        named = f": {listing(called, 6)}" if len(called) else ""
        sentences.append(
            f"The 95% interval excludes zero for {len(called)} of {len(weights)} weights{named}."
        )
    notes = {
        "open": "Open-ended, since the profile never reached the limit",
        "bound": "Ended by a bound",
        "prior": "Ended on a side more by the prior than by the data, which alone would allow more",
    }
    for end, note in notes.items():
        if len(names := intervals.parameter[(ends == end).any(axis=1)]):
            sentences.append(f"{note}: {listing(names.str.removeprefix('weight '), 3)}.")
    return " ".join(sentences)
