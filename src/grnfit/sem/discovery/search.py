"""Specification searches: for paths, by BIC or stepwise, and then for error covariances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from scipy.special import chdtri

from grnfit.errors import FitError
from grnfit.network.chain import ChainStage
from grnfit.numerics.multistart import multistart
from grnfit.options import Variant
from grnfit.sem.constants import (
    COVARIANCES_PER_GENE,
    FAIR_CFI,
    GOOD_GFI,
    GOOD_RMSEA,
    LEVEL,
    NEAR,
    PAPER_INDEX,
    SWAPPED_MODELS,
    SWAPS_PER_PATH,
    WEAKEST_PATHS,
)
from grnfit.sem.discovery.candidates import (
    CandidateModel,
    FitCache,
    SearchStep,
    best,
    joined_models,
    quick_fit,
)
from grnfit.sem.discovery.space import Graph, ModelSpace, Path
from grnfit.sem.factors import above_one, eigenvalues
from grnfit.sem.model import SemParameter
from grnfit.sem.moments import Moments
from grnfit.sem.solution import MLFit
from grnfit.tasks import SERIAL, Runner


class Procedure(Variant, noun="procedure"):
    """A procedure of specification search, which chooses a model's paths from the data."""

    words: str
    uses_thresholds = False  # error covariances are added only until the paper's four are met

    def network(self, cache: FitCache) -> CandidateModel:
        raise NotImplementedError

    def least_index(self, candidates: int) -> float:
        """The modification index that an error covariance must pass."""
        return float(chdtri(1, LEVEL / candidates))


class BicSearch(Procedure, name="bic"):
    """A greedy search that adds, deletes and swaps paths while BIC falls, from several starts."""

    words = "a search scored by BIC"

    def network(self, cache: FitCache) -> CandidateModel:
        starts = joined_models(cache, lambda stage: {1: (0,), 2: (0, 1)}.get(len(stage.targets), (1, 2)))
        descents = iter(range(total := len(starts) + SWAPPED_MODELS))

        def descend(start: CandidateModel, swaps: bool = False) -> CandidateModel:
            cache.runner.report("Searching for paths", next(descents), total)
            return _descend(cache, start, swaps)

        def distinct(ends: list[CandidateModel]) -> list[CandidateModel]:
            first: dict[Graph, CandidateModel] = {}
            for end in sorted(ends, key=lambda candidate: candidate.rank):
                first.setdefault(cache.space.canonical(end.graph), end)
            return list(first.values())

        # One after another, since the descents share their fits.
        count = len(starts)
        ends = multistart(
            descend, lambda at, _: starts[at], count, per_round=count, merge=distinct, runner=SERIAL.inline
        )
        found = [descend(end, swaps=True) for end in ends[:SWAPPED_MODELS]]
        return best([*found, cache.move(found[0], Graph())])


class StepwiseSearch(Procedure, name="paper"):
    """Aburatani's (2011) stepwise search: delete what is not significant, else add by modification index."""

    words, uses_thresholds = "the paper's stepwise procedure", True

    def network(self, cache: FitCache) -> CandidateModel:
        space = cache.space

        def count(stage: ChainStage) -> tuple[int]:
            factors = above_one(eigenvalues(cache.moments.select(stage.targets).correlations))
            return (min(max(factors, 1), 2, len(stage.targets) - 1),)

        (current,) = joined_models(cache, count)
        visited = {current.graph}
        for _ in range(len(space.unrestricted)):
            wald = current.wald_statistics()
            weak = [path for path in sorted(wald, key=wald.__getitem__) if wald[path] < chdtri(1, LEVEL)]
            indices = current.modification_indices(space.additions(current.graph, space.unrestricted))
            graphs = [space.pruned(current.graph - {path}) for path in weak]
            graphs += [current.graph | {path} for path, index in indices.items() if index > PAPER_INDEX]
            moved = (cache.move(current, graph) for graph in graphs if graph not in visited)
            following = next((one for one in moved if one.fit.proper or not current.fit.proper), None)
            if following is None:
                break
            current = following
            visited.add(current.graph)
        return current

    def least_index(self, candidates: int) -> float:
        return PAPER_INDEX


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The result of a search: its network, its final fit, and the models that fit about as well."""

    space: ModelSpace
    network: CandidateModel  # before any error covariance
    final: MLFit
    covariances: tuple[SemParameter, ...]
    steps: tuple[SearchStep, ...]
    rivals: dict[Graph, MLFit]  # the proper models met whose BIC is near the network's, or lower
    fitted: int


def search(
    space: ModelSpace, moments: Moments, procedure: Procedure, runner: Runner = SERIAL
) -> SearchResult:
    cache = FitCache(space, moments.select(space.genes), runner)
    found = procedure.network(cache)
    if not found.fit.proper:
        raise FitError(f"The search reached no proper model. {found.fit.diagnosis} Try --procedure bic.")
    found = _named(cache, found)
    final, added, steps = _with_covariances(found.fit, procedure, runner)
    rivals = {
        space.aligned(space.canonical(graph), found.graph): fit
        for graph, fit in cache.seen.items()
        if fit.bic < found.fit.bic + NEAR and fit.proper and graph == space.pruned(graph)
    }
    rivals.pop(found.graph, None)
    return SearchResult(space, found, final, added, (*found.steps, *steps), rivals, len(cache.seen))


def meets_thresholds(indices: Mapping[str, float]) -> bool:
    """Whether GFI, AGFI, CFI and RMSEA meet the paper's four thresholds."""
    return min(indices["gfi"], indices["agfi"]) > GOOD_GFI and is_close(indices)


def is_close(indices: Mapping[str, float]) -> bool:
    """Whether CFI and RMSEA do. Even a model with no paths can meet the other two."""
    return indices["cfi"] > FAIR_CFI and indices["rmsea"] < GOOD_RMSEA


def _descend(cache: FitCache, current: CandidateModel, swaps: bool) -> CandidateModel:
    """Take the most promising move that lowers BIC, until none does."""
    while True:
        moved = (cache.move(current, graph) for graph in _single_moves(cache, current))
        better = next((one for one in moved if one.beats(current) and one.score < current.score), None)
        if better is None and not current.fit.proper:  # accept a worse fit to get a proper one
            smaller = [cache.space.pruned(current.graph - {path}) for path in _weakest(current)]
            better = best([current, *(cache.move(current, graph) for graph in smaller)])
        if better is None and swaps:
            better = best([current, *(cache.move(current, graph) for graph in _swaps(cache, current))])
        if better is None or better is current:
            return current
        current = better


def _single_moves(cache: FitCache, current: CandidateModel) -> list[Graph]:
    """Additions and deletions, by their predicted gain. Those predicted to lose widely are left out."""
    space, graph, penalty = cache.space, current.graph, cache.penalty
    moves = [
        (penalty - square, space.pruned(graph - {path}))
        for path, square in current.wald_statistics().items()
        if square < 2 * penalty
    ]
    moves += [
        (index - penalty, graph | {path})
        for path, index in current.modification_indices(space.additions(graph, space.listed)).items()
        if index > penalty / 2
    ]
    return [graph for _, graph in sorted(moves, key=lambda move: -round(move[0], 4))]


def _weakest(current: CandidateModel) -> list[Path]:
    wald = current.wald_statistics()
    return sorted(sorted(wald, key=wald.__getitem__)[:WEAKEST_PATHS])


def _swaps(cache: FitCache, current: CandidateModel) -> Iterator[Graph]:
    """Each path deleted, alone or for one of those that could best make up for it."""
    space = cache.space
    for path in _weakest(current):
        yield space.pruned(current.graph - {path})
        without = cache.move(current, current.graph - {path})
        loss = without.fit.chisq - current.fit.chisq
        others = [new for new in space.additions(without.graph, space.listed) if new != path]
        for new, index in islice(without.modification_indices(others).items(), SWAPS_PER_PATH):
            if 2 * index + NEAR > loss:
                yield space.pruned(without.graph | {new})


def _named(cache: FitCache, found: CandidateModel) -> CandidateModel:
    """The same fit, with A before B, and each factor rising with its regulator (or else with its targets)."""
    space, names = cache.space, cache.space.naming(found.graph)
    values = {(names.get(a, a), op, names.get(b, b)): value for (a, op, b), value in found.fit.by_key.items()}
    graph = space.canonical(found.graph)
    for factor in space.present(graph):
        lead = values.get((space.stage_of[factor].regulator, "->", factor))
        if (lead or sum(values[a, "->", b] for a, b in sorted(graph) if a == factor)) < 0:
            values |= {(a, "->", b): -values[a, "->", b] for a, b in graph if factor in (a, b)}
    fit = quick_fit(space.model(graph), cache.moments, values)
    step = SearchStep.of("exchange names", "; ".join(f"{a} and {b}" for a, b in names.items() if a < b), fit)
    return CandidateModel(graph, fit, found.steps + (step,) * bool(names))


def _with_covariances(
    fit: MLFit, procedure: Procedure, runner: Runner
) -> tuple[MLFit, tuple[SemParameter, ...], list[SearchStep]]:
    """Add error covariances one at a time, by largest modification index, while the fit stays proper."""
    genes = fit.model.observed
    waiting = [SemParameter(a, "~~", b) for a, b in combinations(genes, 2)]
    least = procedure.least_index(len(waiting))
    added, steps, most = list[SemParameter](), [], COVARIANCES_PER_GENE * len(genes)
    while waiting and len(added) < most:
        runner.report("Adding error covariances", len(added), most)
        indices = np.nan_to_num(fit.modification_indices(waiting)[0])
        if indices.max() <= least or (procedure.uses_thresholds and meets_thresholds(fit.indices)):
            break
        pair = waiting.pop(int(indices.round(4).argmax()))
        if (wider := quick_fit(fit.model.adding(pair), fit.moments, fit)).proper:
            fit = wider
            added.append(pair)
            steps.append(SearchStep.of("add error covariance", pair.name, fit))
    return fit, tuple(added), steps
