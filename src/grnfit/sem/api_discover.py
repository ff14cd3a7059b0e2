"""Searching for the unmeasured factors of a serial regulation."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import cast, get_args

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, notices
from grnfit.expression.outliers import grubbs
from grnfit.network import Network
from grnfit.reading.matrices import Orientation
from grnfit.reading.networks import read_network
from grnfit.reading.provenance import files_among, provenance
from grnfit.reading.tables import Source
from grnfit.sem.api_fit import SemFit, fit_facts
from grnfit.sem.chain import read_chain
from grnfit.sem.discovery import account, checks
from grnfit.sem.discovery.final import written_model
from grnfit.sem.discovery.search import Procedure, search
from grnfit.sem.discovery.space import Space
from grnfit.sem.fitting import fit_model, modification_table
from grnfit.sem.moments import Moments, Profiles
from grnfit.sem.reading.labels import read_experiments
from grnfit.sem.sources import check_sources
from grnfit.sem.writing import lavaan_syntax
from grnfit.tasks.runner import Progress, running

MOST_RESAMPLES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(SemFit):
    """The fit of the model found, whose `tables` also tell how it was found and how sure it is."""

    @property
    def paths(self) -> pd.DataFrame:
        """The network, as fitted before any error covariance was added."""
        return self.tables["paths"]


def discover(
    network: "Network | Source",
    expression: "Source | None" = None,
    *,
    cov: "Source | None" = None,
    n: int | None = None,
    regulator: str | None = None,
    stages: int | None = None,
    procedure: str = "bic",
    outliers: str | None = None,
    bootstrap: int = 0,
    held_out: bool = False,
    experiments: "Source | None" = None,
    names: "Source | None" = None,
    orientation: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Find the proteins and complexes between the regulators of a chain and their targets.

    Args:
        regulator: The top of the chain. By default, that of the network's deepest chain.
        stages: The most regulators that the chain may have.
        procedure: "bic", or "paper" for the stepwise search and the thresholds of Aburatani 2011.
        outliers: "grubbs" blanks each gene's extreme values first, as the paper does.
        bootstrap: The number of resamples to search again.
        held_out: Whether to test the search on experiments that it has not seen.
        experiments: A table of sample and experiment, for those two checks.
    """
    faults = Faults()
    check_sources("--expression", expression, cov, n, seed, faults)
    if procedure not in get_args(Procedure):
        faults.add(f"--procedure is bic or paper, not {procedure}.")
    if outliers not in (None, "grubbs"):
        faults.add(f"--outliers takes grubbs, not {outliers}.")
    if stages is not None and stages < 1:
        faults.add(f"--stages must be at least 1, not {stages}.")
    if bootstrap not in range(MOST_RESAMPLES + 1):
        faults.add(f"--bootstrap must be a whole number from 0 to {MOST_RESAMPLES:,}, not {bootstrap}.")
    if cov is not None and (outliers or held_out or experiments is not None):
        faults.add("--outliers, --held-out and --experiments need profiles: give --expression, not --cov.")
    elif experiments is not None and not (held_out or bootstrap):
        faults.add("--experiments is used by --held-out and --bootstrap. Add one of them, or leave it out.")
    with faults.collecting():
        graph = (
            network
            if isinstance(network, Network)
            else read_network(network, orientation=cast("Orientation | None", orientation))
        )
    faults.raise_if_any()

    source, method = cast("Source", cov if expression is None else expression), cast(Procedure, procedure)
    chain, data = read_chain(graph, source, n, names, regulator, stages)
    space, extra, groups = Space(chain), {}, None
    if isinstance(data, Profiles):
        if outliers:
            data, extra["outliers"] = _without_outliers(data)
        if held_out or experiments is not None:
            groups = read_experiments(experiments, data.samples)
        if not data.complete:
            notices.warning(
                f"{np.isnan(data.values).sum():,} of {data.values.size:,} values are missing. "
                "The search uses covariances estimated by EM, and the final fit full-information likelihood."
            )

    with running(workers, executor, progress, scheduler) as runner:
        found = search(space, _moments(data), method)
        lines, model = account.summary(space, found, method), written_model(found.final)
        final = fit_model(model, data, starts=1).best
        if not final.proper:
            lines.append(f"The final fit is improper, and so has no p-values. {final.diagnosis}")
        facts = fit_facts(final, "normal") | {"procedure": procedure, **account.facts(space, found)}
        extra["modification_indices"] = modification_table(found.final)
        if bootstrap:
            table, share = checks.bootstrap(space, data, method, found, groups, int(bootstrap), seed, runner)
            extra["bootstrap"], facts["complex_frequency"] = table, share
            lines.append(account.on_bootstrap(table, share, by_experiment=groups is not None))
        if held_out:
            assert isinstance(data, Profiles) and groups is not None
            extra["held_out"] = checks.held_out_fit(space, data, method, groups, runner)
            lines.append(account.on_held_out(extra["held_out"]))

    files = files_among(network, source, names, experiments)
    tables = {"parameters": final.table(), **account.tables(space, found), **extra}
    title, facts = "Unmeasured factors of a serial regulation", facts | provenance(files, seed)
    return Discovery(
        "sem-discover", title, "\n".join(lines), tables, facts, syntax=lavaan_syntax(model), inputs=files
    )


def _moments(data: Profiles | Moments) -> Moments:
    if isinstance(data, Moments):
        return data
    try:
        return data.moments()
    except InputError as error:
        count, genes = data.values.shape
        if count >= 3 * genes:
            raise
        raise InputError(
            *error.faults,
            f"{count:,} profiles are few for the chain's {genes} genes. List fewer targets, or choose a "
            "smaller chain with --regulator and --stages.",
        ) from None


def _without_outliers(data: Profiles) -> tuple[Profiles, pd.DataFrame]:
    found = grubbs(data.values.T)
    removed = pd.DataFrame(
        {
            "gene": np.array(data.genes)[found.rows],
            "sample": np.array(data.samples)[found.columns],
            "value": data.values[found.columns, found.rows],
            "z": found.z,
            "p": found.p,
        }
    )
    notices.warning(
        f"Grubbs' test removed {len(removed):,} values (outliers.csv). "
        "Look through them: the test cannot tell a strong, real response from an error."
    )
    kept = ~np.isnan(found.cleaned).all(axis=0)
    return Profiles(data.genes, tuple(np.array(data.samples)[kept].tolist()), found.cleaned.T[kept]), removed
