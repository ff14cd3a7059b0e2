"""Fitting the models of a search, each once, and keeping the way to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from grnfit.sem.constants import DOUBT, FLOOR, TIE
from grnfit.sem.discovery.space import Graph, Path, Space, spelled
from grnfit.sem.model import Key, Model
from grnfit.sem.moments import Moments
from grnfit.sem.scoring import estimate
from grnfit.sem.solution import Estimate
from grnfit.tasks import SERIAL, Runner


class Step(NamedTuple):
    action: str
    detail: str
    chisq: float
    df: int
    bic: float
    proper: bool

    @classmethod
    def of(cls, action: str, detail: str, fit: Estimate) -> "Step":
        return cls(action, detail, fit.chisq, fit.df, fit.bic, fit.proper)


@dataclass(frozen=True, eq=False)
class Trial:
    graph: Graph
    fit: Estimate
    steps: tuple[Step, ...] = ()
    doubts: int = 0

    @property
    def score(self) -> float:
        return self.fit.bic + DOUBT * self.doubts

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.fit.proper, self.score

    def beats(self, other: "Trial") -> bool:
        return (not self.fit.proper, self.score + TIE) < other.rank

    def evidence(self) -> dict[Path, float]:
        """Each path's squared z. That of an improper fit serves only to order the moves."""
        fit, layout = self.fit, self.fit.model.layout
        variances = np.where(fit.curvature.flat, np.inf, fit.sampling_covariance.diagonal())
        keys = [fit.model.keys[at] for at in layout.free]
        squares = (fit.unknowns**2 / variances)[layout.unknown]
        return {(a, b): float(square) for (a, op, b), square in zip(keys, squares, strict=True) if op == "->"}

    def gains(self, paths: list[Path]) -> dict[Path, float]:
        """Modification indices, the largest first."""
        if not paths:
            return {}
        candidates = [self.fit.model.path(*path) for path in paths]
        indices = np.nan_to_num(self.fit.modification_indices(candidates)[0])
        return {paths[at]: float(indices[at]) for at in np.argsort(-indices.round(4), kind="stable")}


def best(trials: Iterable[Trial]) -> Trial:
    """Ties go to the earlier one."""
    chosen, *others = trials
    for trial in others:
        chosen = trial if trial.beats(chosen) else chosen
    return chosen


def quick_fit(model: Model, moments: Moments, like: Estimate | Mapping[Key, float] | None = None) -> Estimate:
    start = None if isinstance(like, Estimate) and not like.converged else like
    return estimate(model, moments, start, floor=FLOOR, iterations=100, tolerance=1e-10)


@dataclass(eq=False)
class Trials:
    space: Space
    moments: Moments
    runner: Runner = SERIAL  # only told of the progress: each fit starts from an earlier one
    seen: dict[Graph, Estimate] = field(default_factory=dict)

    @property
    def penalty(self) -> float:
        """What BIC charges for a parameter."""
        return float(np.log(self.moments.n))

    def move(self, origin: Trial, graph: Graph) -> Trial:
        if graph not in self.seen:
            self.seen[graph] = quick_fit(self.space.model(graph), self.moments, origin.fit)
        gone, new = spelled(origin.graph - graph), spelled(graph - origin.graph)
        action, detail = (
            ("swap", f"{new} for {gone}") if gone and new else ("add", new) if new else ("delete", gone)
        )
        steps = (*origin.steps, Step.of(action, detail, self.seen[graph]))
        return Trial(graph, self.seen[graph], steps, self.space.doubts(graph))
