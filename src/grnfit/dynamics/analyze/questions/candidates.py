"""Several networks ranked on the same data."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import (
    NetworkEvidence,
    check_work,
    effective_noise,
    expect_refits,
    forget_starts,
    network_evidence,
)
from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import Hyperparameters
from grnfit.inference.joint import fit_jointly
from grnfit.inference.posing import for_any_wiring, with_network
from grnfit.inference.search import polish
from grnfit.network import Network
from grnfit.reading.headings import requesting
from grnfit.reading.naming import NameResolver, read_aliases
from grnfit.reading.networks import read_edges
from grnfit.reading.options import Orientation
from grnfit.reading.tables import Request, path_of
from grnfit.tasks import SERIAL, Runner

FITTED = "fitted network"
_STRONG = 6.0  # "strong" evidence on the scale of Kass and Raftery (1995)
_MOST_NETWORKS = 40


class Candidates(Analysis):
    """A ranking of networks that were fitted to the same data."""

    kind, heading = "candidates", "Candidate networks"

    def _fill(self, figure: Drawing) -> None:
        """How far each candidate network is behind the best."""
        from grnfit.dynamics.analyze.panels import height, ranked_bars, shown
        from grnfit.page.style import GREY, PALETTE

        table, strong = self.table[:_MOST_NETWORKS], self.facts["strong"]
        figure.set_size_inches(8, height(len(table)))
        axes = figure.subplots()
        names = [f"{row.network} ({row.edges} edges)" for row in table.itertuples()]
        colours = [GREY if behind >= strong else PALETTE[0] for behind in table.behind]
        labels = (f"{behind:.1f}" if behind else "best" for behind in table.behind)
        ranked_bars(axes, names, table.behind, colours, labels)
        axes.axvline(strong, color=PALETTE[1], linestyle=":", zorder=0)
        axes.set_xlabel("score behind the best; beyond the dotted line, strong evidence against")
        axes.set_title(f"Candidate networks{shown(len(table), len(self.table))}")


def candidates(
    fit: Fit,
    *,
    networks: Any,
    orientation: Orientation | None,
    column: Any,
    starts: int,
    seed: int,
    runner: Runner,
) -> Candidates:
    own, faults = fit.network, Faults()
    with requesting(column) as request:
        networks = _read(networks, orientation, request, own)
    if not networks:
        faults.add("Give at least one network to compare with the fitted one.")
    for name, network in networks.items():
        if unknown := [gene for gene in network.genes if gene not in own.regulators]:
            faults.add(
                f"{name} has genes for which the fit has no data: {listing(unknown)}."
                f"{suggestion(unknown[0], own.genes)} To compare it, first fit a network with all the genes."
            )
    faults.raise_if_any()
    for name, network in networks.items():
        if absent := [gene for gene in own.genes if gene not in network.regulators]:
            notices.warning(f"Genes that {name} lacks are scored in it with no edges: {listing(absent)}.")
    entrants = {
        name: Network(own.genes, tuple(sorted(network.edges)))
        for name, network in {FITTED: own, **networks}.items()
    }
    if twins := [name for name in networks if entrants[name] == entrants[FITTED]]:
        notices.warning(f"The fitted network is listed as {twins[0]}, which has the same edges.")
        del entrants[FITTED]
    distinct = list(dict.fromkeys(entrants.values()))
    if len(distinct) == 1:
        raise InputError("Every candidate has the fitted network's edges. Give one that differs.")
    standard = for_any_wiring(fit.problem)
    problems = [forget_starts(with_network(standard, network)) for network in distinct]
    widest = max(problems, key=lambda problem: problem.system.columns)
    check_work(widest, len(problems) * starts, "Lower --starts, or compare fewer or smaller networks.")

    expect_refits(runner, widest, len(problems), starts)
    fits = runner.map(
        "Fitting networks", partial(fit_jointly, alpha=None, starts=starts, seed=seed), problems
    )
    # What a network fails to explain looks like noise to it, so the lowest level is nearest the truth.
    common = Hyperparameters(
        float(
            np.exp(
                np.mean(np.log([found.alpha * found.hyperparameters.widening(standard) for found in fits]))
            )
        ),
        np.min([effective_noise(found) for found in fits], axis=0),
        baseline_share=min(found.hyperparameters.baseline_share for found in fits),
    )
    standings = dict(zip(distinct, runner.map("Scoring", partial(_score, common), fits), strict=True))
    scores = np.array([found.score for found in standings.values()])
    probability = dict(zip(distinct, softmax(-scores / 2), strict=True))
    table = pd.DataFrame(
        {
            "network": name,
            "edges": len(network.edges),
            "behind": standings[network].score - scores.min(),
            "probability": probability[network],
            **asdict(standings[network]),
        }
        for name, network in entrants.items()
    ).sort_values("score", kind="stable", ignore_index=True)
    best, margin = table.network[0], float(table.behind[1])
    summary = f"Of {len(table)} networks, {best} ranks first, {margin:.1f} ahead of {table.network[1]}. " + (
        "That is strong evidence." if margin >= _STRONG else f"Below {_STRONG:g}, the data do not decide."
    )
    if not table.converged.all():
        summary += f" These fits did not converge: {listing(table.network[~table.converged])}."
    facts = {"best": best, "margin": margin, "strong": _STRONG, "starts": starts, "seed": seed}
    return Candidates._about(fit, summary, {"ranking": table}, facts)


def _read(
    networks: Any, orientation: Orientation | None, request: Request, own: Network
) -> dict[str, Network]:
    """Each by its name, with the genes spelled as in the fit."""
    faults, read = Faults(), dict[str, Network]()
    naming = NameResolver(read_aliases(None), faults, own)
    for name, source in _named(networks):
        if name in read or name == FITTED:
            faults.add(f"Two of the networks are called {name}. Give each once, under its own name.")
        with faults.collecting():
            given = (
                source if isinstance(source, Network) else read_edges(source, orientation, request).caseless()
            )
            genes = dict(zip(given.genes, naming.rename(given.genes, name), strict=True))
            read[name] = Network.from_edges(((genes[a], genes[b]) for a, b in given.edges), genes.values())
    faults.raise_if_any()
    return read


def _named(networks: Any) -> list[tuple[str, Any]]:
    if isinstance(networks, Mapping):
        return [(str(name), source) for name, source in networks.items()]
    is_one = path_of(networks) or hasattr(networks, "iloc") or not isinstance(networks, Iterable)
    sources = enumerate([networks] if is_one else networks, 1)
    return [(str(path_of(source) or f"network {number}"), source) for number, source in sources]


def _score(hyperparameters: Hyperparameters, fit: Fit) -> NetworkEvidence:
    cost = hyperparameters.cost(fit.problem)
    return network_evidence(fit.problem, cost, polish(fit.problem, cost, list(fit.minima), SERIAL))
