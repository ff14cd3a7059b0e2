"""Does the search give the same answer on resampled data, and does its answer hold in other experiments?"""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from grnfit.arrays import Ints
from grnfit.errors import FitError, InputError, notices
from grnfit.sem.discovery.search import Outcome, Procedure, search
from grnfit.sem.discovery.space import Graph, Space
from grnfit.sem.missing import Gaps
from grnfit.sem.moments import Moments, Profiles
from grnfit.tasks import Runner, stream

_FOLDS = 5


def bootstrap(
    space: Space,
    data: Profiles | Moments,
    procedure: Procedure,
    found: Outcome,
    experiments: Ints | None,
    count: int,
    seed: int,
    runner: Runner,
) -> tuple[pd.DataFrame, float]:
    """How often searches on resampled data find each path and covariance, and how often any complex."""
    task = partial(_resampled, space, data, procedure, experiments, seed)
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
        tally.update(_links(space.aligned(graph, found.network.graph), pairs))
    table = pd.DataFrame(
        [(*link, link in own, times / len(runs)) for link, times in tally.most_common()],
        columns=["source", "target", "kind", "in_model", "frequency"],
    )
    return table, sum(bool(space.complexes(graph)) for graph, _ in runs) / len(runs)


def _links(graph: Graph, pairs: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    return [*((a, b, "path") for a, b in sorted(graph)), *((a, b, "error covariance") for a, _, b in pairs)]


def _resampled(
    space: Space,
    data: Profiles | Moments,
    procedure: Procedure,
    experiments: Ints | None,
    seed: int,
    task: int,
) -> tuple[Graph, list[tuple[str, str, str]]] | None:
    """Whole experiments are drawn where they are known. A covariance matrix gives normal samples."""
    random = stream(seed, "sem bootstrap", task)
    try:
        if isinstance(data, Moments):
            scatter = stats.wishart(data.n - 1, data.covariance).rvs(random_state=random)
            moments = replace(data, covariance=scatter / (data.n - 1))
        else:
            units = np.arange(len(data.values)) if experiments is None else experiments
            times = np.bincount(
                random.integers(0, units.max() + 1, units.max() + 1), minlength=units.max() + 1
            )
            moments = _part(data, np.repeat(np.arange(len(units)), times[units])).moments()
        outcome = search(space, moments, procedure)
    except (InputError, FitError):
        return None
    return outcome.network.graph, [row.key for row in outcome.covariances]


def folds_of(experiments: Ints) -> Ints:
    """Each profile's fold. The largest experiment left goes, whole, to the smallest fold."""
    sizes = np.bincount(experiments)
    filled, fold = np.zeros(min(_FOLDS, len(sizes))), np.empty(len(sizes), np.int64)
    for experiment in np.argsort(-sizes, kind="stable"):
        fold[experiment] = filled.argmin()
        filled[fold[experiment]] += sizes[experiment]
    return fold[experiments]


def held_out_fit(
    space: Space, data: Profiles, procedure: Procedure, experiments: Ints, runner: Runner
) -> pd.DataFrame:
    """The deviance per profile of each fold, under the models that a search finds without it."""
    folds = folds_of(experiments)
    task = partial(_held_out, space, data, procedure, folds)
    return pd.concat(runner.map("Holding out experiments", task, range(folds.max() + 1)), ignore_index=True)


def _held_out(space: Space, data: Profiles, procedure: Procedure, folds: Ints, fold: int) -> pd.DataFrame:
    training, held = _part(data, np.flatnonzero(folds != fold)), Gaps(data.values[folds == fold])
    try:
        moments = training.moments()
    except InputError as error:
        raise InputError(
            *(f"With a fold of experiments held out: {fault}" for fault in error.faults)
        ) from None
    outcome, means = search(space, moments, procedure), np.nanmean(training.values, axis=0)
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
    return pd.DataFrame(
        {
            "fold": fold + 1,
            "profiles": count,
            "model": list(covariances),
            "deviance": np.array(deviances) / count,
        }
    )


def _part(data: Profiles, rows: Ints) -> Profiles:
    return Profiles(data.genes, tuple(data.samples[row] for row in rows), data.values[rows])
