"""The figures of a fit: activities, curves, weights, and the network (Dahlquist et al. 2015, Figure 8)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from grnfit.dynamics.latent.tables import regulator_table
from grnfit.dynamics.tables import band_among_points, dense_times, edge_table, gene_table
from grnfit.dynamics.verdicts import CALLS, associations, edge_verdicts, fitted_label
from grnfit.errors import InputError
from grnfit.expression import Condition
from grnfit.expression.normalisation import LogScale
from grnfit.expression.profiles import with_profiles
from grnfit.expression.scales import LOG2, Scale
from grnfit.expression.statistics import change_tests
from grnfit.inference.estimate import Estimate
from grnfit.inference.latent.fit import LatentFit
from grnfit.numerics import Floats
from grnfit.page.network import network_figure, shortened
from grnfit.page.style import ASSOCIATIONS, EDGE_STYLES, GREY, MARKERS, PALETTE, edge_kinds, short, styled

_MOST_PANELS, _MOST_CONDITIONS, _MOST_BANDS, _LONG_NAME = 100, 12, 3, 20
_PANEL_WIDTH, _PANEL_HEIGHT, _LEGEND_ROW, _LETTER = 2.3, 1.8, 0.2, 0.08  # inches
_MOST_STRIPES, _SIGNIFICANT = 8, 0.05
_MOST_REGULATORS = 48  # of a large network: so many can be read across a page
_MOST_EDGES = 60
_MOVES = dict(zip(ASSOCIATIONS, ("follows its mRNA", "opposes its mRNA"), strict=True))
BRIEF_COLUMNS, _MOST_COLUMNS, _CLEAREST, _MOST_UNTIMED = 3, 6, 3, 8


@styled
def activities_figure(
    fit: LatentFit,
    regulators: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
    brief: bool = False,
) -> Figure:
    """A column for each regulator and condition, with the activity above the clearest targets.

    By default, the leading regulators where they change most. Those that are named get more conditions.
    """
    table = regulator_table(fit)
    leading = table.regulator[table.direction != "none"].tolist() or table.regulator.tolist()
    most, rows = (BRIEF_COLUMNS, 2) if brief else (_MOST_COLUMNS, _CLEAREST)
    shown = list(dict.fromkeys(map(fit.network.find, regulators))) if regulators else leading[:most]
    if idle := [gene for gene in shown if gene not in fit.acting]:
        raise InputError(f"{idle[0]} regulates no gene of this network, so it has no activity.")
    room = _MOST_CONDITIONS if regulators else most // len(shown)
    named = dict(zip(table.regulator, table.condition, strict=True))
    groups = {gene: _compared(fit, gene, named[gene], conditions) for gene in shown}
    columns = [(gene, one) for gene in shown for one in sorted(groups[gene][: None if conditions else room])]
    edges = _clearest_edges(fit).groupby("regulator").head(rows)

    across, blocks = min(len(columns), _MOST_COLUMNS), -(-len(columns) // _MOST_COLUMNS)
    figure = Figure(
        figsize=(max(1.9 * across + 0.4, 7), (3.9 if brief else 5.8) * blocks), layout="constrained"
    )
    heights = ([1.5] + [1] * rows) * blocks
    grid = figure.subplots(len(heights), across, squeeze=False, height_ratios=heights)
    stacks = grid.reshape(blocks, -1, across).swapaxes(1, 2).reshape(-1, 1 + rows)
    first: dict[str, list[Axes]] = {}
    for (gene, strains), stack in zip(columns, stacks, strict=False):
        own = edges[edges.regulator == gene]
        panels = list(stack[: 1 + len(own)])
        for panel, like in zip(panels, first.setdefault(gene, panels), strict=True):
            if panel is not like:
                panel.sharey(like)
        _draw_activity(fit, gene, own.target.tolist(), strains, panels)
        for panel, edge in zip(panels[1:], own.itertuples(), strict=True):
            verb = f"{edge.verdict} " if edge.called else "unsure: "
            panel.set_title(f"{verb}{shortened(edge.target)}", size=8, pad=2, x=1, ha="right")
            panel.set_ylabel("log2 mRNA", size=8)
    for panel in grid.flat:
        panel.set_visible(panel.has_data())
    if brief:
        return figure
    drawn = {
        "regulators": (shown, fit.acting),
        "conditions": ({one for _, some in columns for one in some}, fit.knots.times_of),
    }
    parts = [
        f"{len(some)} of {len(every):,} {noun}"
        for noun, (some, every) in drawn.items()
        if len(some) < len(every)
    ]
    title = "Activities" + ", with 95% bands," * bool(fit.uncertainty) + " above their clearest targets"
    figure.suptitle(title + f"\n({', '.join(parts)})" * bool(parts))
    return figure


def _clearest_edges(fit: LatentFit) -> pd.DataFrame:
    """Calls first, and then by the weight over its interval's width, as far as the target stands out."""
    edges = edge_table(fit)
    size = fit.stands_out * edges.weight.abs() / (edges.upper - edges.lower).fillna(1)
    edges = edges.assign(called=edges.verdict.isin(CALLS), size=size)
    tested = fit.table.free[: len(edges)] & (edges.regulator != edges.target)
    return edges[tested].sort_values(["called", "size"], ascending=False)


def _compared(fit: LatentFit, gene: str, first: str, chosen: Sequence[str] | None) -> list[list[int]]:
    """Groups of conditions: each course with the gene's own mutants, and then all that have no time.

    After the condition named `first` come those with such a mutant, then wild types by their change.
    """
    conditions, activity = fit.expression.conditions, fit.curves.value[fit.acting.index(gene)]
    groups: dict[int, list[int]] = {}
    for number, series in enumerate(conditions):
        usual = int(fit.knots.wild_types[number]) if gene in series.perturbed else number
        if not chosen or series.name in chosen:
            groups.setdefault(usual if series.is_course else -1, []).append(number)
    ranks = {}
    for usual, group in groups.items():
        group.sort(key=lambda one: (one != usual, bool(conditions[one].perturbed)))
        if usual < 0 and len(group) > _MOST_UNTIMED:
            level = {one: activity[fit.knots.condition == one][-1] for one in group}
            others = sorted(group[1:], key=lambda one: -abs(level[one] - level[group[0]]))
            group[1:] = sorted(others, key=lambda one: gene not in conditions[one].perturbed)[
                : _MOST_UNTIMED - 1
            ]
        lead, span = conditions[group[0]], np.ptp(activity[np.isin(fit.knots.condition, group)])
        ranks[usual] = (lead.name != first, len(group) == 1, bool(lead.perturbed), -span)
    return [groups[usual] for usual in sorted(groups, key=ranks.__getitem__)]


def _draw_activity(
    fit: LatentFit, gene: str, targets: list[str], strains: list[int], panels: list[Axes]
) -> None:
    """Conditions with no time stand side by side."""
    genes, conditions, top = fit.network.genes, [fit.logged.conditions[one] for one in strains], panels[0]
    timed, latent = conditions[0].is_course, gene in fit.latent
    for place, (number, series) in enumerate(zip(strains, conditions, strict=True)):
        colour, times = (
            PALETTE[place % len(PALETTE) * timed],
            dense_times(fit, [fit.expression.conditions[number]]),
        )
        times, sampled = times[np.isfinite(times) == timed], np.isfinite(series.times) == timed
        value, lower, upper = fit.activity_band(number, times)[:, fit.acting.index(gene)]
        x, at = (
            (times, series.times[sampled])
            if timed
            else (place + np.array([-0.3, 0.3]), [place] * sampled.sum())
        )
        if latent or gene not in series.deleted:  # the level that stands for an absent mRNA is no estimate
            top.fill_between(x, lower, upper, color=colour, alpha=0.2, lw=0)
            top.plot(x, np.resize(value, x.size), color=colour, lw=2, label=short(series.name))
        for panel, row in zip(panels[1:], map(genes.index, targets), strict=True):
            if genes[row] not in series.deleted:
                panel.plot(
                    at,
                    series.values[row, sampled],
                    MARKERS[place % 5 * timed],
                    color=colour,
                    ms=3,
                    alpha=0.6,
                    mew=0,
                )
                panel.plot(x, np.resize(fit.log_levels(number, times)[row], x.size), color=colour, lw=1.2)
        if timed and not place:
            seen = np.isin(times, series.times)
            peak = times[np.argmax(abs(value - value[0]) * seen)]
            for panel in panels:
                panel.axvline(peak, color=GREY, lw=0.8, ls=":", zorder=0)
    unknown = latent and not fit.verdicts.oriented[genes.index(gene)]
    where = f"\n{short(conditions[0].name)}" * (timed and len(fit.expression.conditions) > 1)
    top.set_title(shortened(gene) + where, size=9.5, weight="bold")
    top.set_ylabel(
        "activity\n(direction unknown)" if unknown else "activity" if latent else "log2 change\nof mRNA",
        size=8,
    )
    if timed and len(strains) > 1:
        top.legend(fontsize=7.5, handlelength=1)
    for panel in panels[:-1]:
        panel.sharex(panels[-1])
        panel.tick_params(labelbottom=False)
    if timed:
        panels[-1].set_xlabel(fit.expression.time_label)
    else:
        panels[-1].set_xticks(
            range(len(strains)), [short(one.name) for one in conditions], rotation=90, size=8
        )


@styled
def curves_figure(
    fit: Estimate, genes: Sequence[str] | None = None, chosen: Sequence[str] | None = None
) -> Figure:
    """By default all genes, or in a large network the chief regulators or, with activities, targets.

    Time courses come first, and then any steady states, as measured against fitted.
    """
    network, conditions = fit.network, fit.expression.conditions
    shown = [network.find(gene) for gene in genes] if genes else _leading_genes(fit)
    courses = [series for series in conditions if series.is_course and (not chosen or series.name in chosen)]
    any_steady = not chosen and any(np.isinf(series.times).any() for series in conditions)
    columns = min(len(shown), int(np.ceil(np.sqrt(len(shown)) * 1.1)))
    width, names = max(columns * _PANEL_WIDTH + 0.7, 7.0), _short_names(courses[:_MOST_CONDITIONS])
    per_row = max(int(width / (0.7 + _LETTER * max(map(len, names), default=0))), 1)
    legend_rows = [-(-len(names) // per_row)] * bool(courses) + [1] * any_steady
    heights = [-(-len(shown) // columns) * _PANEL_HEIGHT + 1.1 + _LEGEND_ROW * rows for rows in legend_rows]
    figure = Figure(figsize=(width, sum(heights)))
    blocks = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    part = f": {len(shown)} of {len(network.genes):,} genes" if len(shown) < len(network.genes) else ""
    scale = value_label(fit)
    if courses:
        panels = _panels(fit, blocks[0], shown, columns, legend_rows[0])
        keys = dict(zip(names, draw_courses(fit, courses, panels), strict=True))
        bands = ", with 95% bands" + (" for the first series" if len(courses) > _MOST_BANDS else "")
        some = f" (the first {len(keys)} of {len(courses)} conditions)" if len(keys) < len(courses) else ""
        title = f"Measurements (points) and model curves{bands if fit.uncertainty else ''}{part}{some}"
        _label(blocks[0], title, fit.expression.time_label, scale, keys, per_row)
    if any_steady:
        panels = _panels(fit, blocks[-1], shown, columns, 1)
        keys = draw_steady_states(fit, panels)
        _label(blocks[-1], f"Steady states{part}", fitted_label(fit), f"measured ({scale})", keys, 2)
    return figure


def value_label(fit: Estimate) -> str:
    return "normalised " * fit.expression.scale.counted + fit.expression.scale.unit


def _panels(
    fit: Estimate, block: SubFigure, genes: list[str], columns: int, legend_rows: int
) -> list[tuple[str, Axes]]:
    width, height = np.divide(block.bbox.size, block.dpi)
    grid = block.add_gridspec(
        -(-len(genes) // columns),
        columns,
        left=0.85 / width,
        right=1 - 0.2 / width,
        bottom=0.6 / height,
        top=1 - (0.7 + _LEGEND_ROW * legend_rows) / height,
        hspace=0.5,
        wspace=0.32,
    )
    panels = [(gene, block.add_subplot(grid[divmod(index, columns)])) for index, gene in enumerate(genes)]
    marks = gene_marks(fit)
    for gene, panel in panels:
        panel.set_title(gene, y=1.0, pad=12 if marks[gene] else 3)
        if marks[gene]:
            place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
            panel.annotate(
                ", ".join(marks[gene]), (0.5, 1), (0, 3), ha="center", size=7.5, style="italic", **place
            )
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 3, 5, 10]))
        panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return panels


def gene_marks(fit: Estimate) -> dict[str, list[str]]:
    """For each gene, what a reader must know before judging the model by its panel."""
    table = gene_table(fit).set_index("gene")
    flags = {"follows its data": table.follows_data, "badly fitted": table.badly_fitted}
    if isinstance(fit, LatentFit):
        flags = {"read from its mRNA": table.follows_data, "not measured": table.rmse.isna()}
    return {gene: [mark for mark, flagged in flags.items() if flagged[gene]] for gene in table.index}


def _label(block: SubFigure, title: str, x: str, y: str, keys: dict[str, Line2D], per_row: int) -> None:
    width, height = np.divide(block.bbox.size, block.dpi)
    block.suptitle(title, y=1 - 0.08 / height, fontsize=11)
    block.supxlabel(x, y=0.08 / height, fontsize=10)
    block.supylabel(y, x=0.08 / width, fontsize=10)
    if len(keys) > 1:
        anchor = (0.5, 1 - 0.25 / height)
        block.legend(keys.values(), list(keys), loc="upper center", ncols=per_row, bbox_to_anchor=anchor)


def _short_names(courses: list[Condition]) -> list[str]:
    """Long names lose the start that they share, which is usually that of their file."""
    names = [series.name for series in courses]
    if len(names) > 1 and max(map(len, names)) > _LONG_NAME:
        cut = max(
            end * (names[0][end - 1] in " _")
            for end in range(len(names[0]))
            if all(name.startswith(names[0][:end]) for name in names)
        )
        names = ["\N{HORIZONTAL ELLIPSIS}" + name[cut:] if cut else name for name in names]
    return names


def draw_courses(fit: Estimate, courses: list[Condition], panels: list[tuple[str, Axes]]) -> list[Line2D]:
    genes, keys = fit.network.genes, []
    for index, series in enumerate(courses[:_MOST_CONDITIONS]):
        colour, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
        curves = band_among_points(fit, series)
        times = curves.times
        keys.append(Line2D([], [], color=colour, marker=marker, markersize=4))
        for gene, panel in panels:
            if gene not in series.deleted:
                row = genes.index(gene)
                panel.plot(series.times, series.values[row], marker, color=colour, ms=3, alpha=0.6, mew=0)
                if index == 0 or len(courses) <= _MOST_BANDS:
                    panel.fill_between(
                        times, curves.lower[row], curves.upper[row], color=colour, alpha=0.15, lw=0
                    )
                panel.plot(times, curves.value[row], color=colour, linewidth=1.4, zorder=3 - index / 100)
    for _, panel in panels:
        panel.set_ylim(_widened(*panel.get_ylim(), fit.expression.scale))
        if not np.isfinite(panel.dataLim.intervaly).all():
            panel.set_axis_off()
    return keys


def _widened(low: float, high: float, scale: Scale) -> tuple[float, float]:
    """A flat gene should look flat: levels are shown from zero, and logarithms over at least a doubling."""
    if not scale.logged:
        return min(low, 0.0), high
    middle = scale.unchanged((low + high) / 2)
    return min(low, middle - 0.5), max(high, middle + 0.5)


def draw_steady_states(fit: Estimate, panels: list[tuple[str, Axes]]) -> dict[str, Line2D]:
    (measured, fitted, mutant), keys = fit.steady_states(), {}
    for gene, panel in panels:
        row = fit.network.genes.index(gene)
        usable = np.isfinite(measured[row] + fitted[row])
        if not usable.any():
            panel.text(0.5, 0.5, "nothing to compare", ha="center", color=GREY, transform=panel.transAxes)
            panel.set(xticks=[], yticks=[])
            continue
        for style, (name, group) in enumerate({"no deletion": ~mutant, "knockouts": mutant}.items()):
            if (chosen := usable & group).any():
                points = fitted[row, chosen], measured[row, chosen]
                (keys[name],) = panel.plot(
                    *points, MARKERS[style], color=PALETTE[style], ms=4, alpha=0.7, mew=0
                )
        ends = [*panel.get_xlim(), *panel.get_ylim()]
        limits = _widened(min(ends), max(ends), fit.expression.scale)
        panel.plot(limits, limits, color=GREY, linewidth=0.8, zorder=0)
        panel.set(xlim=limits, ylim=limits)
    return keys


def _leading_genes(fit: Estimate) -> list[str]:
    network = fit.network
    if len(network.genes) <= _MOST_PANELS:
        return list(network.genes)
    if isinstance(fit, LatentFit):  # its regulators' own mRNAs say little
        return list(dict.fromkeys(_clearest_edges(fit).target))[:30]
    return [gene for gene, _ in Counter(regulator for regulator, _ in network.edges).most_common(30)]


@dataclass(frozen=True, eq=False)
class Stripes:
    """The measured changes that colour a network's genes."""

    values: Floats  # log2 changes, as genes x times; NaN where not significant, or not measured
    caption: str


def fitted_network_figure(fit: Estimate, stripes: Stripes | None = None) -> Figure:
    stripes, kinds = stripes or stripes_of(fit), edge_kinds(edge_verdicts(fit), associations(fit))
    weights = fit.weights
    values, label = stripes.values if stripes else None, "log2 change, early to late"
    return network_figure(fit.network, weights, kinds, values, label, _MOST_REGULATORS)


def stripes_of(fit: Estimate) -> Stripes | None:
    """Of the first wild-type time course, or else of the first time course."""
    expression = fit.expression
    courses = expression.courses
    if not courses:
        return None
    series = min(courses, key=lambda course: bool(course.perturbed))
    timed = np.isfinite(series.times) & ~np.isnan(series.values).all(axis=0)
    if not timed.any():
        return None
    start = 0.0 if expression.scale.relative else series.times[timed].min()
    values = series.values[:, timed]
    course = replace(expression, conditions=(Condition(series.name, series.times[timed] - start, values),))
    if not expression.scale.logged:  # counts are at equal depth already
        logs = LogScale(LogScale.of(course).offset).logs(values)
        course = replace(with_profiles(course, np.where(np.isneginf(logs), np.nan, logs)), scale=LOG2)
    times, change, p = change_tests(course)
    later = np.flatnonzero(times > 0)
    if not later.size:
        return None
    shown = later[np.linspace(0, later.size - 1, min(later.size, _MOST_STRIPES)).round().astype(int)]
    change, p = change[:, shown], p[:, shown]
    unit = f" (in {expression.time_unit})" * bool(expression.time_unit)
    where = f" in {series.name}" * (len(expression.conditions) > 1)
    caption = (
        f"Stripes show each gene's measured change from time {start:g}{where}, at "
        f"{', '.join(f'{time + start:g}' for time in times[shown])}{unit}: green is up, and purple down. "
    ) + (
        "Grey is not significant (moderated t test, p ≥ 0.05), or not measured."
        if np.isfinite(p).any()
        else "There are no replicates to test these changes. Grey is not measured."
    )
    change = np.where(p >= _SIGNIFICANT, np.nan, change)
    # A few extreme changes would leave all the others pale.
    sizes = abs(change[np.isfinite(change)])
    if sizes.size and (limit := max(np.ceil(np.quantile(sizes, 0.95)), 2)) < sizes.max():
        change, caption = change.clip(-limit, limit), f"{caption} The colours stop at ±{limit:g}."
    return Stripes(change, caption)


def ranked_edges(fit: Estimate) -> pd.DataFrame:
    """The surest kind first: a large weight that means nothing must not crowd out a known sign."""
    edges = edge_table(fit)
    kinds = edge_kinds(edges.verdict, edges.association)
    size = edges.weight.abs().where(kinds != "undetermined", edges.association_confidence)
    edges = edges.assign(kind=kinds, layer=[EDGE_STYLES[kind].layer for kind in kinds], size=size)
    return edges.sort_values(["layer", "size"], ascending=False).drop(columns=["layer", "size"])


@styled
def weights_figure(fit: Estimate) -> Figure:
    edges = ranked_edges(fit)[:_MOST_EDGES].sort_values("weight")
    figure = Figure(figsize=(7, 1.7 + 0.19 * len(edges)), layout="constrained")
    axes = draw_weights(fit, figure, edges)
    if len(edges) < len(fit.network.edges):
        axes.set_title(f"{len(edges)} of {len(fit.network.edges):,} weights: the clearest")
    return figure


def draw_weights(fit: Estimate, figure: Figure | SubFigure, edges: pd.DataFrame) -> Axes:
    """Rows of `ranked_edges`, from the bottom up."""
    axes, rows = figure.subplots(), np.arange(len(edges))
    for kind, look in EDGE_STYLES.items():
        if (chosen := (edges.kind == kind).to_numpy()).any():
            style: dict[str, Any] = {"color": look.colour, "alpha": look.opacity}
            width = 2.4 if kind in CALLS else 1.3
            axes.hlines(rows[chosen], edges.lower[chosen], edges.upper[chosen], linewidth=width, **style)
            face, label = "white" if look.hollow else look.colour, _MOVES.get(kind, kind)
            axes.plot(edges.weight[chosen], rows[chosen], "o", mfc=face, ms=3.5 + width, label=label, **style)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(rows, [f"{shortened(e.regulator)} → {shortened(e.target)}" for e in edges.itertuples()])
    axes.set(xlabel="weight" + ", with its 95% interval" * bool(fit.uncertainty), ylim=(-1, len(edges)))
    if fit.uncertainty and len(edges):
        figure.legend(loc="outside lower center", ncols=2, fontsize=8)
    return axes
