"""The model's equations as text, in identifiers that SBML and PEtab accept."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from grnfit.errors import InputError, listing
from grnfit.expression.parameters import PRODUCTION, STIMULUS, THRESHOLD, WEIGHT, Kind
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.latent.knots import Knots
from grnfit.inference.problem import Problem
from grnfit.model.kinetics import Terms
from grnfit.model.splines import SmoothingSpline
from grnfit.numerics import Ints

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
DRIVE = "(stimulus_begun - stimulus_ended)"
CURVE_SET = "curve_set"  # the parameter that picks a condition's curves, where a model holds several


def refuse(format_name: str, obstacles: Mapping[str, bool | Iterable[str]]) -> None:
    """Each obstacle is a sentence's end, with whether it applies, or with the names to put in its `{}`."""
    faults = []
    for obstacle, found in obstacles.items():
        names = list(found) if isinstance(found, Iterable) else [""] * bool(found)
        if names:
            faults.append(f"{format_name} cannot express {obstacle.replace('{}', listing(names))}")
    if faults:
        raise InputError(*faults)


def xml_obstacles(names: Iterable[str]) -> dict[str, bool | Iterable[str]]:
    return {"a name with a control character: {}. Rename it.": map(repr, filter(_NOT_XML.search, names))}


class Symbols:
    """A symbol table: one identifier for each thing, and never one for two, however alike their names."""

    def __init__(self, genes: Iterable[str]) -> None:
        self._given: dict[tuple[str, ...], str] = {}
        self._taken: set[str] = set()
        self._genes: dict[str, str] = {}
        # A name that is already an identifier keeps it, and a gene's is the same after every prefix.
        for gene in sorted(genes, key=lambda gene: _plain(gene) != gene):
            self._genes[gene] = self("x", gene).removeprefix("x_")

    def __call__(self, prefix: str, *names: str) -> str:
        key = (prefix, *names)
        if key not in self._given:
            symbol = stem = "_".join([prefix, *(self._genes.get(name) or _plain(name) for name in names)])
            count = 1
            while symbol in self._taken:
                count += 1
                symbol = f"{stem}_{count}"
            self._given[key] = symbol
            self._taken.add(symbol)
        return self._given[key]

    def parameter(self, kind: str, gene: str, regulator: str = "") -> str:
        return self(Kind.named(kind).symbol, *filter(None, (regulator, gene)))


def _plain(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "_", name)


def with_equations(format_name: str, result: Any) -> Any:
    """The result, if it can be written as a system of differential equations."""
    regression = "a ridge regression, which predicts from measured regulators. Fit with --method joint."
    solved = isinstance(result, Fit | LatentFit)
    refuse(format_name, {regression: not solved, **xml_obstacles(result.network.genes)})
    return result


def model_rows(problem: Problem) -> list[int]:
    """The rows of the parameter table that the equations and the observables use."""
    table = problem.table
    used = (table.kind != THRESHOLD) | problem.kinetics.has_threshold
    used &= ~np.isin(table.gene, np.array(problem.network.genes)[problem.is_unfitted])
    return np.flatnonzero(used).tolist()


def seen_level(problem: Problem, gene: str, symbols: Symbols) -> str:
    """What a gene's targets see. Only a followed gene that keeps its equation needs a second level."""
    apart = gene in problem.model.followed and not problem.is_unfitted[problem.network.genes.index(gene)]
    return symbols("u" if apart else "x", gene)


def regulator_levels(problem: Problem, gene: str, symbols: Symbols) -> dict[str, str]:
    """The level by which each regulator acts: with a delay, that of its protein."""
    levels = mrna_levels(problem, gene, symbols)
    return (
        {name: symbols("protein", level) for name, level in levels.items()} if problem.model.delay else levels
    )


def mrna_levels(problem: Problem, gene: str, symbols: Symbols) -> dict[str, str]:
    """Self-regulation stays with the equation."""
    return {
        regulator: symbols("x", gene) if regulator == gene else seen_level(problem, regulator, symbols)
        for regulator in problem.network.regulators[gene]
    }


def production(problem: Problem, gene: str, symbols: Symbols, stimulated: bool) -> str:
    edges = [
        (symbols.parameter(WEIGHT, gene, regulator), level)
        for regulator, level in regulator_levels(problem, gene, symbols).items()
    ]
    rate, threshold = symbols.parameter(PRODUCTION, gene), symbols.parameter(THRESHOLD, gene)
    push = [f"{symbols.parameter(STIMULUS, gene)} * {DRIVE}"] if stimulated else []
    return problem.kinetics.formula(Terms(rate, threshold, edges, push, problem.model.exponent))


def measurement(problem: Problem, index: int, level: str) -> str:
    """A gene's level on the data's scale. `log(x) / log(2)` means the same whatever base a tool takes."""
    observation = problem.observation
    gain = float(observation.reference[index] / observation.typical[index])
    level = ("" if gain == 1 else f"{gain!r} * ") + level
    return f"log({level}) / log(2)" if observation.scale.logged else level


def curve_formulas(problem: Problem, conditions: Sequence[str]) -> dict[str, str]:
    """Each given or followed gene's smoothed level in time. `CURVE_SET` picks a condition, from 1."""
    curves: dict[str, dict[str, SmoothingSpline]] = {
        gene: {} for gene in (*problem.model.given, *problem.model.followed)
    }
    for curve in problem.model.curves:
        curves[curve.gene][curve.condition] = curve
    return {gene: _level(own, conditions, problem.observation.logarithmic) for gene, own in curves.items()}


def _level(curves: dict[str, SmoothingSpline], conditions: Sequence[str], log2: bool) -> str:
    if not curves:  # the gene is deleted in every condition
        return "0"
    # As in a simulation, a condition with no curve of its own has the first one.
    first = next(iter(curves.values()))
    *others, last = (_spline(curves.get(name, first)) for name in conditions)
    cases = [f"{spline}, {CURVE_SET} == {number}" for number, spline in enumerate(others, 1)]
    value = _piecewise(cases, last)
    level = f"2^({value})" if log2 else f"({value})"
    level = f"({level} - {float(first.offset)!r})" if first.offset else level
    return level if first.gain == 1 else f"{float(first.gain)!r} * {level}"


def _spline(curve: SmoothingSpline) -> str:
    """Constant beyond its ends."""
    breaks, cubics = curve.breaks.tolist(), curve.cubics.tolist()
    cases = [f"{cubics[0][-1]!r}, time < {breaks[0]!r}"] if len(breaks) > 1 and breaks[0] > 0 else []
    for (start, end), (third, second, first, value) in zip(pairwise(breaks), cubics, strict=False):
        since = f"(time - {start!r})"
        cubic = f"(({third!r} * {since} + {second!r}) * {since} + {first!r}) * {since} + {value!r}"
        cases.append(f"{cubic}, time < {end!r}")
    return _piecewise(cases, repr(cubics[-1][-1]))


def knot_sets(knots: Knots) -> list[Ints]:
    """The knots of each simulation. A steady state has its own, since it is not where the course ends."""
    key = 2 * knots.condition + np.isinf(knots.time)
    return [np.flatnonzero(key == one) for one in np.unique(key)]


def knot_shares(knots: Knots, sets: Sequence[Ints]) -> dict[int, str]:
    """Each knot's share in linear interpolation, which is level beyond the ends. `CURVE_SET` picks a set.

    There is no condition on time, since libRoadRunner fails on one that falls at a replicated time.
    """
    shares = {}
    for number, own in enumerate(sets, 1):
        ramps = [
            f"(1 + (abs(time - {start!r}) - abs(time - {end!r})) / {end - start!r}) / 2"
            for start, end in pairwise(knots.time[own].tolist())
        ]
        for knot, (rise, fall) in zip(own.tolist(), pairwise(["1", *ramps, ""]), strict=True):
            share = f"{rise} - {fall}" if fall else rise
            shares[knot] = _piecewise([f"{share}, {CURVE_SET} == {number}"], "0") if sets[1:] else share
    return shares


def knot_values(
    fit: LatentFit, row: int, knots: Iterable[int], symbols: Symbols
) -> list[tuple[str, str, float]]:
    """The identifier, name and value of a regulator's activity at each of these knots."""
    gene, conditions, at = fit.acting[row], fit.expression.conditions, fit.knots
    return [
        (
            symbols("a", gene, f"knot{knot + 1}"),
            f"activity of {gene} in {conditions[at.condition[knot]].name} at time {at.time[knot]:g}",
            float(fit.curves.value[row, knot]),
        )
        for knot in knots
    ]


def log_level(gene: str, symbols: Symbols) -> str:
    """In a fit with activities: the log2 of the gene's level, plus the offset of counts or linear data."""
    return f"log({symbols('x', gene)}) / log(2) + {symbols('drive', gene)}"


def _piecewise(cases: list[str], otherwise: str) -> str:
    return f"piecewise({', '.join(cases)}, {otherwise})" if cases else otherwise
