"""The two searches for paths, and the error covariances that follow them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from scipy.special import chdtri

from grnfit.errors import FitError
from grnfit.network.chain import Stage
from grnfit.numerics.multistart import multistart
from grnfit.options import Variant
from grnfit.sem import constants
from grnfit.sem.constants import (
    COVARIANCES_PER_GENE,
    FAIR_CFI,
    GOOD_GFI,
    GOOD_RMSEA,
    LEVEL,
    NEAR,
    PAPER_INDEX,
)
from grnfit.sem.discovery.space import Graph, Path, Space
from grnfit.sem.discovery.stages import joined_models
from grnfit.sem.discovery.trials import Step, Trial, Trials, best, quick_fit
from grnfit.sem.factors import above_one, eigenvalues
from grnfit.sem.model import Parameter
from grnfit.sem.moments import Moments
from grnfit.sem.solution import Estimate
from grnfit.tasks import SERIAL, Runner


class Procedure(Variant, noun="procedure"):
    words: str
    uses_thresholds = False  # error covariances are added only until the paper's four are met

    def network(self, trials: Trials) -> Trial:
        raise NotImplementedError

    def least_index(self, candidates: int) -> float:
        """The modification index that an error covariance must pass."""
        return float(chdtri(1, LEVEL / candidates))


class ByBic(Procedure, name="bic"):
    words = "a search scored by BIC"

    def network(self, trials: Trials) -> Trial:
        return _by_bic(trials)


class Stepwise(Procedure, name="paper"):
    words, uses_thresholds = "the paper's stepwise procedure", True

    def network(self, trials: Trials) -> Trial:
        return _stepwise(trials)

    def least_index(self, candidates: int) -> float:
        return PAPER_INDEX


@dataclass(frozen=True, eq=False)
class Outcome:
    space: Space
    network: Trial  # before any error covariance
    final: Estimate
    covariances: tuple[Parameter, ...]
    steps: tuple[Step, ...]
    rivals: dict[Graph, Estimate]  # the proper models met whose BIC is near the network's, or lower
    fitted: int


def search(space: Space, moments: Moments, procedure: Procedure, runner: Runner = SERIAL) -> Outcome:
    trials = Trials(space, moments.select(space.genes), runner)
    found = procedure.network(trials)
    if not found.fit.proper:
        raise FitError(f"The search reached no proper model. {found.fit.diagnosis} Try --procedure bic.")
    found = _named(trials, found)
    final, added, steps = _with_covariances(found.fit, procedure, runner)
    rivals = {
        space.aligned(space.canonical(graph), found.graph): fit
        for graph, fit in trials.seen.items()
        if fit.bic < found.fit.bic + NEAR and fit.proper and graph == space.tidy(graph)
    }
    rivals.pop(found.graph, None)
    return Outcome(space, found, final, added, (*found.steps, *steps), rivals, len(trials.seen))


def meets_thresholds(indices: Mapping[str, float]) -> bool:
    """The paper's four."""
    return min(indices["gfi"], indices["agfi"]) > GOOD_GFI and is_close(indices)


def is_close(indices: Mapping[str, float]) -> bool:
    """The two of those that have force."""
    return indices["cfi"] > FAIR_CFI and indices["rmsea"] < GOOD_RMSEA


def _by_bic(trials: Trials) -> Trial:
    starts = joined_models(trials, lambda stage: {1: (0,), 2: (0, 1)}.get(len(stage.targets), (1, 2)))
    descents = iter(range(total := len(starts) + constants.SWAPPED_MODELS))

    def descend(start: Trial, swaps: bool = False) -> Trial:
        trials.runner.report("Searching for paths", next(descents), total)
        return _descend(trials, start, swaps)

    def distinct(ends: list[Trial]) -> list[Trial]:
        first: dict[Graph, Trial] = {}
        for end in sorted(ends, key=lambda trial: trial.rank):
            first.setdefault(trials.space.canonical(end.graph), end)
        return list(first.values())

    # One after another, since the descents share their fits.
    count, serial = len(starts), SERIAL.inline
    ends = multistart(
        descend, lambda at, _: starts[at], count, per_round=count, merge=distinct, runner=serial
    )
    found = [descend(end, swaps=True) for end in ends[: constants.SWAPPED_MODELS]]
    return best([*found, trials.move(found[0], Graph())])


def _descend(trials: Trials, current: Trial, swaps: bool) -> Trial:
    """Take the most promising move that lowers BIC, until none does."""
    while True:
        moved = (trials.move(current, graph) for graph in _single_moves(trials, current))
        better = next((trial for trial in moved if _improves(trial, current)), None)
        if better is None and not current.fit.proper:  # accept a worse fit to get a proper one
            better = best([current, *(trials.move(current, graph) for graph in _deletions(trials, current))])
        if better is None and swaps:
            better = best([current, *(trials.move(current, graph) for graph in _swaps(trials, current))])
        if better is None or better is current:
            return current
        current = better


def _improves(trial: Trial, current: Trial) -> bool:
    return trial.beats(current) and trial.score < current.score


def _single_moves(trials: Trials, current: Trial) -> list[Graph]:
    """In the order of their predicted gain. Those predicted to lose by a wide margin are not fitted."""
    space, graph, penalty = trials.space, current.graph, trials.penalty
    moves = [
        (penalty - square, space.tidy(graph - {path}))
        for path, square in current.evidence().items()
        if square < 2 * penalty
    ]
    moves += [
        (index - penalty, graph | {path})
        for path, index in current.gains(space.additions(graph, space.listed)).items()
        if index > penalty / 2
    ]
    return [graph for _, graph in sorted(moves, key=lambda move: -round(move[0], 4))]


def _weakest(current: Trial) -> list[Path]:
    evidence = current.evidence()
    return sorted(sorted(evidence, key=evidence.__getitem__)[: constants.MOST_DOUBTED])


def _deletions(trials: Trials, current: Trial) -> list[Graph]:
    return [trials.space.tidy(current.graph - {path}) for path in _weakest(current)]


def _swaps(trials: Trials, current: Trial) -> Iterator[Graph]:
    """Each path deleted, alone or for one of those that could best make up for it."""
    space = trials.space
    for path in _weakest(current):
        yield space.tidy(current.graph - {path})
        without = trials.move(current, current.graph - {path})
        loss = without.fit.chisq - current.fit.chisq
        gains = without.gains([new for new in space.additions(without.graph, space.listed) if new != path])
        for new, index in islice(gains.items(), constants.SWAPS_PER_PATH):
            if 2 * index + NEAR > loss:
                yield space.tidy(without.graph | {new})


def _stepwise(trials: Trials) -> Trial:
    """The paper's way: delete what is not significant, else add by modification index."""
    space = trials.space

    def count(stage: Stage) -> tuple[int]:
        factors = above_one(eigenvalues(trials.moments.select(stage.targets).correlations))
        return (min(max(factors, 1), 2, len(stage.targets) - 1),)

    (current,) = joined_models(trials, count)
    visited = {current.graph}
    for _ in range(len(space.unrestricted)):
        evidence = current.evidence()
        weak = [
            path for path in sorted(evidence, key=evidence.__getitem__) if evidence[path] < chdtri(1, LEVEL)
        ]
        gains = current.gains(space.additions(current.graph, space.unrestricted))
        graphs = [space.tidy(current.graph - {path}) for path in weak]
        graphs += [current.graph | {path} for path, index in gains.items() if index > PAPER_INDEX]
        moved = (trials.move(current, graph) for graph in graphs if graph not in visited)
        following = next((trial for trial in moved if trial.fit.proper or not current.fit.proper), None)
        if following is None:
            break
        current = following
        visited.add(current.graph)
    return current


def _named(trials: Trials, found: Trial) -> Trial:
    """The same fit, with A before B, and each factor rising with its regulator (or else with its targets)."""
    space, names = trials.space, trials.space.naming(found.graph)
    values = {(names.get(a, a), op, names.get(b, b)): value for (a, op, b), value in found.fit.by_key.items()}
    graph = space.canonical(found.graph)
    for factor in space.present(graph):
        lead = values.get((space.stage_of[factor].regulator, "->", factor))
        if (lead or sum(values[a, "->", b] for a, b in sorted(graph) if a == factor)) < 0:
            values |= {(a, "->", b): -values[a, "->", b] for a, b in graph if factor in (a, b)}
    fit = quick_fit(space.model(graph), trials.moments, values)
    exchanged = "; ".join(f"{a} and {b}" for a, b in names.items() if a < b)
    return Trial(graph, fit, found.steps + (Step.of("exchange names", exchanged, fit),) * bool(names))


def _with_covariances(
    fit: Estimate, procedure: Procedure, runner: Runner
) -> tuple[Estimate, tuple[Parameter, ...], list[Step]]:
    """Add them one at a time, by largest modification index, while the fit stays proper."""
    genes = fit.model.observed
    waiting = [Parameter(a, "~~", b) for a, b in combinations(genes, 2)]
    least = procedure.least_index(len(waiting))
    added, steps, most = list[Parameter](), [], COVARIANCES_PER_GENE * len(genes)
    while waiting and len(added) < most:
        runner.report("Adding error covariances", len(added), most)
        indices = np.nan_to_num(fit.modification_indices(waiting)[0])
        if indices.max() <= least or (procedure.uses_thresholds and meets_thresholds(fit.indices)):
            break
        pair = waiting.pop(int(indices.round(4).argmax()))
        if (wider := quick_fit(fit.model.adding(pair), fit.moments, fit)).proper:
            fit = wider
            added.append(pair)
            steps.append(Step.of("add error covariance", pair.name, fit))
    return fit, tuple(added), steps
