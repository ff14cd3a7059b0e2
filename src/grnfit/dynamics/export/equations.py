"""The model's equations as text, in identifiers that SBML and PEtab accept."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from grnfit.dynamics.estimation.problem import Problem
from grnfit.dynamics.model.kinetics import find_kinetics
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL

DRIVE = "(stimulus_begun - stimulus_ended)"
_PREFIXES = {
    "weight": "w",
    "threshold": "b",
    "production": "P",
    "degradation": "d",
    "initial": "x0",
    "stimulus": "s",
    "baseline": "baseline",
}

Edges = list[tuple[str, str]]  # the identifiers of each weight, and of its regulator's level


class Symbols:
    """Gives each thing one identifier, and two things never the same, however alike their names."""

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
        return self(_PREFIXES[kind], *filter(None, (regulator, gene)))


def _plain(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "_", name)


def model_rows(problem: Problem) -> list[int]:
    """The rows of the parameter table that the equations and the observables use."""
    table = problem.table
    used = (table.kind != "threshold") | find_kinetics(problem.kinetics).has_threshold
    used &= ~np.isin(table.gene, np.array(problem.network.genes)[problem.is_unfitted])
    return np.flatnonzero(used).tolist()


def seen_level(problem: Problem, gene: str, symbols: Symbols) -> str:
    """What a gene's targets see. Only a followed gene that keeps its equation needs a second level."""
    apart = gene in problem.followed and not problem.is_unfitted[problem.network.genes.index(gene)]
    return symbols("u" if apart else "x", gene)


def regulator_levels(problem: Problem, gene: str, symbols: Symbols) -> dict[str, str]:
    """The level by which each regulator acts. Self-regulation stays with the equation."""
    return {
        regulator: symbols("x", gene) if regulator == gene else seen_level(problem, regulator, symbols)
        for regulator in problem.network.regulators[gene]
    }


def production(problem: Problem, gene: str, symbols: Symbols, stimulated: bool) -> str:
    """As `numerics.kinetics` computes it, for weights of either sign, so that another tool may refit them."""
    edges = [
        (symbols.parameter("weight", gene, regulator), level)
        for regulator, level in regulator_levels(problem, gene, symbols).items()
    ]
    rate = symbols.parameter("production", gene)
    push = [f"{symbols.parameter('stimulus', gene)} * {DRIVE}"] if stimulated else []
    inputs = [*(f"{weight} * {level}" for weight, level in edges), *push]
    if problem.kinetics == "linear":
        return " + ".join([rate, *inputs])
    if problem.kinetics == "sigmoid":
        return f"{rate} / (1 + exp({symbols.parameter('threshold', gene)} - ({' + '.join(inputs) or 0})))"
    occupancy = [f"({_OCCUPANCY[problem.kinetics](edges, problem.exponent)})"] if edges else []
    return " * ".join([rate, *(f"exp({term})" for term in push), *occupancy])


def _michaelis_menten(edges: Edges, _: float) -> str:
    """No level is inside a branch, since libRoadRunner cannot compile that where a rule sets the level."""
    amounts = [f"abs({weight} * {level})" for weight, level in edges]
    active = " + ".join(
        f"piecewise(1, {weight} > 0, 0) * {amount}^2 / (1 + {amount})"
        for (weight, _), amount in zip(edges, amounts, strict=True)
    )
    no_activator = f"piecewise(0, {active} > 0, 1)"
    return f"({active}) / ({' + '.join(amounts)} + {no_activator}) + {no_activator}"


def _hill_and(edges: Edges, exponent: float) -> str:
    """A negative exponent exchanges activators and repressors."""
    return " * ".join(
        f"(1 / (1 + abs({weight}) * piecewise({level}, {level} > {NEGLIGIBLE_LEVEL}, {NEGLIGIBLE_LEVEL})"
        f"^piecewise({-exponent}, {weight} > 0, {exponent})))"
        for weight, level in edges
    )


def _hill_or(edges: Edges, exponent: float) -> str:
    return f"1 - {_hill_and(edges, -exponent)}" if len(edges) > 1 else _hill_and(edges, exponent)


_OCCUPANCY: dict[str, Callable[[Edges, float], str]] = {
    "michaelis-menten": _michaelis_menten,
    "hill": _hill_and,
    "hill-or": _hill_or,
}


def measurement(problem: Problem, index: int, level: str) -> str:
    """A gene's level on the data's scale. `log(x) / log(2)` means the same whatever base a tool takes."""
    observation = problem.observation
    gain = float(observation.reference[index] / observation.typical[index])
    level = ("" if gain == 1 else f"{gain!r} * ") + level
    return f"log({level}) / log(2)" if "log2" in observation.scale else level
