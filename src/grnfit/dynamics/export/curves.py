"""The smoothed measurements of given and followed genes, as formulas in time."""

from collections.abc import Sequence
from itertools import pairwise

from grnfit.inference.problem import Problem
from grnfit.model.inputs import Input

CURVE_SET = "curve_set"  # the parameter that picks a condition's curves, where a model holds several


def curve_formulas(problem: Problem, conditions: Sequence[str]) -> dict[str, str]:
    """Each such gene's level. Of several conditions, `CURVE_SET` picks one, counting from 1."""
    curves: dict[str, dict[str, Input]] = {gene: {} for gene in (*problem.inputs, *problem.followed)}
    for curve in problem.curves:
        curves[curve.gene][curve.condition] = curve
    return {gene: _level(own, conditions, problem.observation.logarithmic) for gene, own in curves.items()}


def _level(curves: dict[str, Input], conditions: Sequence[str], log2: bool) -> str:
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


def _spline(curve: Input) -> str:
    """Constant beyond its ends."""
    breaks, cubics = curve.breaks.tolist(), curve.cubics.tolist()
    cases = [f"{cubics[0][-1]!r}, time < {breaks[0]!r}"] if len(breaks) > 1 and breaks[0] > 0 else []
    for (start, end), (third, second, first, value) in zip(pairwise(breaks), cubics, strict=False):
        since = f"(time - {start!r})"
        cubic = f"(({third!r} * {since} + {second!r}) * {since} + {first!r}) * {since} + {value!r}"
        cases.append(f"{cubic}, time < {end!r}")
    return _piecewise(cases, repr(cubics[-1][-1]))


def _piecewise(cases: list[str], otherwise: str) -> str:
    return f"piecewise({', '.join(cases)}, {otherwise})" if cases else otherwise
