"""Every gene's measurements and curves, in the compact form that the page's script draws."""

from typing import Any

import numpy as np

from grnfit.dynamics.figures import gene_marks, value_label
from grnfit.dynamics.tables import band_among_points
from grnfit.expression import Condition
from grnfit.expression.scales import Scale
from grnfit.inference.estimate import Estimate
from grnfit.inference.latent.fit import LatentFit
from grnfit.network.measures import edge_ends
from grnfit.numerics import Floats
from grnfit.page.layout import MOST_GENES
from grnfit.page.style import EDGE_STYLES

_MOST_NUMBERS = 600_000  # of curves, and again of steady states: about 4 MB each


def gene_data(fit: Estimate) -> tuple[dict[str, Any], list[str]]:
    """The data, and a sentence on each thing that there was no room for."""
    network, expression = fit.network, fit.expression
    every = expression.courses
    courses: list[dict[str, Any]] = []
    notes, numbers = [], 0
    for series in every:
        numbers += series.values.size + 3 * band_among_points(fit, series).value.size
        if courses and numbers > _MOST_NUMBERS:
            notes.append(
                f"There is room for the first {len(courses)} of {len(every)} time courses. "
                "trajectories.csv has them all."
            )
            break
        courses.append(_course(fit, series))
    steady = None
    if any(np.isinf(series.times).any() for series in expression.conditions):
        measured, fitted, mutant = fit.steady_states()
        room = max(_MOST_NUMBERS // (2 * len(network.genes)), 1)
        kept = np.linspace(0, mutant.size - 1, min(room, mutant.size)).astype(int)
        if kept.size < mutant.size:
            notes.append(f"There is room for {kept.size:,} of {mutant.size:,} steady-state samples.")
        steady = {
            "measured": _rows(measured[:, kept], expression.scale),
            "fitted": _rows(fitted[:, kept], expression.scale),
            "mutant": mutant[kept].tolist(),
        }
    ends, count = edge_ends(network), len(network.genes)
    by_targets = np.argsort(-np.bincount(ends[0], minlength=count), kind="stable")
    return {
        "genes": network.genes,
        "other_names": dict(fit.other_names),
        "order": by_targets.tolist() if count > MOST_GENES else list(range(count)),
        "marks": list(gene_marks(fit).values()),
        "notes": _notes(fit),
        "looks": {kind: look._asdict() for kind, look in EDGE_STYLES.items()},
        "ends": ends.tolist(),
        "scale": _axis(expression.scale, value_label(fit)),
        "time": expression.time_label,
        "courses": courses,
        "steady": steady,
    }, notes


def _axis(scale: Scale, unit: str) -> dict[str, Any]:
    label = f"expression ({unit})" if scale.logged else f"{unit} (log axis)"
    return {"unit": unit, "label": label, "log": not scale.logged, "changes": scale.relative}


def _notes(fit: Estimate) -> dict[int, str]:
    """By gene's index, what its marks mean. Most genes have none."""
    if isinstance(fit, LatentFit):
        by_mrna = "Its targets see its smoothed measurements, and not this line, in place of an activity."
        notes = dict.fromkeys(np.flatnonzero(fit.follows_data).tolist(), by_mrna)
        return notes | dict.fromkeys(np.flatnonzero(fit.counts == 0).tolist(), "Its mRNA was not measured.")
    follows, badly_fitted, notes = fit.follows_data, fit.verdicts.badly_fitted, {}
    for gene in np.flatnonzero(follows | badly_fitted).tolist():
        sentences = []
        if follows[gene]:
            sentences.append(
                "This gene follows its data: its line is its smoothed measurements, which its targets see. "
                "That the line is close to the points says nothing for the model."
            )
        if badly_fitted[gene]:
            edges = "into it" if follows[gene] else "into or out of it"
            sentences.append(
                f"It is badly fitted: its equation{', which is not drawn,' * bool(follows[gene])} misses "
                f"most of its measured change, so no edge {edges} is given a sign."
            )
        notes[gene] = " ".join(sentences)
    return notes


def _course(fit: Estimate, series: Condition) -> dict[str, Any]:
    curves, scale = band_among_points(fit, series), fit.expression.scale
    drawn, sampled = np.isfinite(curves.times), np.isfinite(series.times)
    parts = ("value", "lower", "upper") if fit.uncertainty else ("value",)
    return {
        "name": series.name if len(fit.expression.conditions) > 1 else "all samples",
        "deleted": [fit.network.genes.index(gene) for gene in series.deleted if gene in fit.network.targets],
        "times": curves.times[drawn].tolist(),
        "sampled": series.times[sampled].tolist(),
        "measured": _rows(series.values[:, sampled], scale),
    } | {part: _rows(getattr(curves, part)[:, drawn], scale) for part in parts}


def _rows(values: Floats, scale: Scale) -> list[list[float | None]]:
    """To four digits, which is finer than a screen shows: of a row's largest, or on a log axis of each."""
    finite = np.isfinite(values)
    values = np.where(finite, values, 0.0)
    size = abs(values).max(axis=1, keepdims=True, initial=0) if scale.logged else abs(values)
    factor = 10.0 ** np.maximum(3 - np.floor(np.log10(np.maximum(size, 1e-18))), 0)
    cells = (np.round(values * factor) / factor).astype(object)
    cells[~finite] = None
    return cells.tolist()
