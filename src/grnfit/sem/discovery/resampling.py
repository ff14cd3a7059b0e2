"""The bootstrap and the cross-validation of a search."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from grnfit.errors import FitError, InputError, notices
from grnfit.numerics import Ints
from grnfit.sem.constants import FOLDS
from grnfit.sem.discovery.search import Procedure, SearchResult, search
from grnfit.sem.discovery.space import Graph, ModelSpace
from grnfit.sem.model import Key
from grnfit.sem.moments import MissingPatterns, Moments, Profiles
from grnfit.tasks import Runner, stream


@dataclass(frozen=True, eq=False)
class Resampling:
    """Resampling checks, which repeat the whole search on bootstrap samples or with experiments held out."""

    space: ModelSpace
    data: Profiles | Moments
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
        assert isinstance(self.data, Profiles) and self.experiments is not None
        folds = folds_of(self.experiments)
        task = partial(self._fold, self.data, folds)
        tables = runner.map("Holding out experiments", task, range(folds.max() + 1))
        return pd.concat(tables, ignore_index=True)

    def _fold(self, data: Profiles, folds: Ints, fold: int) -> pd.DataFrame:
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
