"""Specification searches for paths and error covariances, with their bootstrap and cross-validation."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import chdtri

from grnfit.errors import FitError, InputError, notices
from grnfit.network.chain import ChainStage
from grnfit.numerics import Ints
from grnfit.numerics.multistart import multistart
from grnfit.options import Variant
from grnfit.sem.constants import (
    COVARIANCES_PER_GENE,
    FAIR_CFI,
    FOLDS,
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
    Graph,
    ModelSpace,
    Path,
    SearchStep,
    best,
    joined_models,
    quick_fit,
)
from grnfit.sem.factors import above_one, eigenvalues
from grnfit.sem.model import Key, SemParameter
from grnfit.sem.moments import MissingPatterns, Moments, ProfileMatrix
from grnfit.sem.solution import MLFit
from grnfit.tasks import SERIAL, Runner, stream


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


@dataclass(frozen=True, eq=False)
class Resampling:
    """Resampling checks, which repeat the whole search on bootstrap samples or with experiments held out."""

    space: ModelSpace
    data: ProfileMatrix | Moments
    procedure: Procedure
    experiments: Ints | None  # of each profile

    def bootstrap(
        self, found: SearchResult, count: int, seed: int, runner: Runner
    ) -> tuple[pd.DataFrame, float]:
        """How often searches on resampled data find each path and covariance, and how often any complex."""
        task = partial(self._resampled, seed)
        runs = [run for run in runner.map("Searching resampled data", task, range(count)) if run is not None]
        if not runs:
            raise FitError("No resample could be searched: too few of its profiles differ.")
        if len(runs) < count:
            notices.warning(
                f"{count - len(runs)} of {count} resamples gave no proper model, and are not counted."
            )
        own = _links(found.network.graph, [row.key for row in found.covariances])
        tally = Counter(dict.fromkeys(own, 0))
        for graph, pairs in runs:
            tally.update(_links(self.space.aligned(graph, found.network.graph), pairs))
        table = pd.DataFrame(
            [(*link, link in own, times / len(runs)) for link, times in tally.most_common()],
            columns=["source", "target", "kind", "in_model", "frequency"],
        )
        return table, sum(bool(self.space.complexes(graph)) for graph, _ in runs) / len(runs)

    def _resampled(self, seed: int, task: int) -> tuple[Graph, list[Key]] | None:
        """Whole experiments are drawn where they are known. A covariance matrix gives normal samples."""
        data, random = self.data, stream(seed, "sem bootstrap", task)
        try:
            if isinstance(data, Moments):
                scatter = stats.wishart(data.n - 1, data.covariance).rvs(random_state=random)
                moments = replace(data, covariance=scatter / (data.n - 1))
            else:
                units = np.arange(len(data.values)) if self.experiments is None else self.experiments
                count = units.max() + 1
                times = np.bincount(random.integers(0, count, count), minlength=count)
                moments = data.take(np.repeat(np.arange(len(units)), times[units])).moments()
            outcome = search(self.space, moments, self.procedure)
        except (InputError, FitError):
            return None
        return outcome.network.graph, [row.key for row in outcome.covariances]

    def held_out(self, runner: Runner) -> pd.DataFrame:
        """The deviance per profile of each fold, under the models that a search finds without it."""
        assert isinstance(self.data, ProfileMatrix) and self.experiments is not None
        folds = folds_of(self.experiments)
        task = partial(self._fold, self.data, folds)
        tables = runner.map("Holding out experiments", task, range(folds.max() + 1))
        return pd.concat(tables, ignore_index=True)

    def _fold(self, data: ProfileMatrix, folds: Ints, fold: int) -> pd.DataFrame:
        training, held = data.take(np.flatnonzero(folds != fold)), MissingPatterns(data.values[folds == fold])
        try:
            moments = training.moments()
        except InputError as error:
            raise InputError(
                *(f"With a fold of experiments held out: {fault}" for fault in error.faults)
            ) from None
        outcome, means = search(self.space, moments, self.procedure), np.nanmean(training.values, axis=0)
        covariances = {
            "no paths": np.diag(moments.covariance.diagonal()),
            "network": outcome.network.fit.implied.sigma,
            "network and error covariances": outcome.final.implied.sigma,
            "all covariances": moments.covariance,
        }
        deviances = [
            -2 * held.expect(means, np.linalg.inv(sigma), np.linalg.slogdet(sigma)[1]).log_likelihood
            for sigma in covariances.values()
        ]
        count = len(held.values)
        table = pd.DataFrame({"fold": fold + 1, "profiles": count, "model": list(covariances)})
        return table.assign(deviance=np.array(deviances) / count)


def _links(graph: Graph, pairs: list[Key]) -> list[tuple[str, str, str]]:
    return [*((a, b, "path") for a, b in sorted(graph)), *((a, b, "error covariance") for a, _, b in pairs)]


def folds_of(experiments: Ints) -> Ints:
    """Each profile's fold. The largest experiment left goes, whole, to the smallest fold."""
    sizes = np.bincount(experiments)
    filled, fold = np.zeros(min(FOLDS, len(sizes))), np.empty(len(sizes), np.int64)
    for experiment in np.argsort(-sizes, kind="stable"):
        fold[experiment] = filled.argmin()
        filled[fold[experiment]] += sizes[experiment]
    return fold[experiments]
