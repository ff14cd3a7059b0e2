"""Several networks ranked on the same data."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import softmax

from grnfit.dynamics.analyze.checks import forget_starts
from grnfit.dynamics.analyze.comparison import Standing, effective_noise, standing
from grnfit.dynamics.analyze.limits import check_work, count_faults
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.joint import fit_jointly
from grnfit.dynamics.estimation.rewired import for_any_wiring, with_network
from grnfit.dynamics.estimation.search import polish
from grnfit.dynamics.estimation.weighting import Weighting
from grnfit.errors import InputError, listing, notices, suggestion
from grnfit.network import Network
from grnfit.old.findings import Findings
from grnfit.tasks import SERIAL, Runner

FITTED = "fitted network"
_STRONG = 6.0  # "strong" evidence on the scale of Kass and Raftery (1995)


def candidates(
    fit: Fit, networks: Mapping[str, Network], *, starts: int = 48, seed: int = 0, runner: Runner
) -> Findings:
    """Rank these networks and the fit's own by their evidence. Genes are spelled as in the fit."""
    own = fit.problem.network
    faults = count_faults(starts=(starts, 1), seed=(seed, 0))
    if not networks:
        faults.append("Give at least one network to compare with the fitted one.")
    for name, network in networks.items():
        if unknown := [gene for gene in network.genes if gene not in own.regulators]:
            faults.append(
                f"{name} has genes for which the fit has no data: {listing(unknown)}."
                f"{suggestion(unknown[0], own.genes)} To compare it, first fit a network with all the genes."
            )
    if faults:
        raise InputError(*faults)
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

    fits = runner.map(
        "Fitting networks", partial(fit_jointly, alpha=None, starts=starts, seed=seed), problems
    )
    # What a network fails to explain looks like noise to it, so the lowest level is nearest the truth.
    common = Weighting(
        float(np.exp(np.mean(np.log([found.alpha for found in fits])))),
        np.min([effective_noise(found) for found in fits], axis=0),
        baseline_share=min(found.weighting.baseline_share for found in fits),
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
    return Findings("candidates", "Candidate networks", summary, {"ranking": table}, facts)


def _score(weighting: Weighting, fit: Fit) -> Standing:
    cost = weighting.cost(fit.problem)
    return standing(fit.problem, cost, polish(fit.problem, cost, list(fit.minima), SERIAL))
