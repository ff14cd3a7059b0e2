"""The model's equations as text, in identifiers that SBML and PEtab accept."""

import re
from collections.abc import Iterable

import numpy as np

from grnfit.experiment.parameters import PRODUCTION, STIMULUS, THRESHOLD, WEIGHT, Kind
from grnfit.inference.problem import Problem
from grnfit.model.kinetics import Terms

DRIVE = "(stimulus_begun - stimulus_ended)"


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
        return self(Kind.named(kind).symbol, *filter(None, (regulator, gene)))


def _plain(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "_", name)


def model_rows(problem: Problem) -> list[int]:
    """The rows of the parameter table that the equations and the observables use."""
    table = problem.table
    used = (table.kind != THRESHOLD) | problem.kinetics.has_threshold
    used &= ~np.isin(table.gene, np.array(problem.network.genes)[problem.is_unfitted])
    return np.flatnonzero(used).tolist()


def seen_level(problem: Problem, gene: str, symbols: Symbols) -> str:
    """What a gene's targets see. Only a followed gene that keeps its equation needs a second level."""
    apart = gene in problem.followed and not problem.is_unfitted[problem.network.genes.index(gene)]
    return symbols("u" if apart else "x", gene)


def regulator_levels(problem: Problem, gene: str, symbols: Symbols) -> dict[str, str]:
    """The level by which each regulator acts: with a delay, that of its protein."""
    levels = mrna_levels(problem, gene, symbols)
    return {name: symbols("protein", level) for name, level in levels.items()} if problem.delay else levels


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
    return problem.kinetics.formula(Terms(rate, threshold, edges, push, problem.exponent))


def measurement(problem: Problem, index: int, level: str) -> str:
    """A gene's level on the data's scale. `log(x) / log(2)` means the same whatever base a tool takes."""
    observation = problem.observation
    gain = float(observation.reference[index] / observation.typical[index])
    level = ("" if gain == 1 else f"{gain!r} * ") + level
    return f"log({level}) / log(2)" if observation.scale.logged else level
