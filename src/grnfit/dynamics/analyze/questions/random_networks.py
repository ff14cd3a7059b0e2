"""A permutation test of the network against random ones.

With b of n random networks scoring as well as the real one, p = (1 + b) / (1 + n).
"""

from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import NetworkEvidence, check_work, forget_starts, network_evidence
from grnfit.errors import Faults, FitError, InputError
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import Hyperparameters, initial_hyperparameters
from grnfit.inference.posing import for_any_wiring, with_network
from grnfit.inference.problem import Problem
from grnfit.inference.search import search
from grnfit.network import Network
from grnfit.network.rewiring import same_degrees, same_edge_count
from grnfit.tasks import SERIAL, Runner, stream

_NULLS = {"edges": (same_edge_count, "number of edges"), "degrees": (same_degrees, "in- and out-degrees")}
_SIGNIFICANT, _LEAST_TRIES, _MOST_NETWORKS = 0.05, 20, 10_000
_FAVOURS = "This test favours the wiring over a random one."
_CANNOT_TELL = "This test does not tell the wiring from a random one."


class RandomNetworks(Analysis):
    """A permutation test of the network's evidence against that of rewired networks."""

    kind, heading = "random-networks", "The network against random ones"

    @property
    def _in_report(self) -> str:
        """Without a judgement that the other test of the wiring may overrule."""
        return self.summary.replace(f" {_FAVOURS}", "").replace(f" {_CANNOT_TELL}", "")

    def _fill(self, figure: Drawing) -> None:
        """The real network among the random ones."""
        from matplotlib.ticker import MaxNLocator

        from grnfit.page.style import GREY, PALETTE

        real, controls = self.table.iloc[0], self.table.iloc[1:].dropna()
        figure.set_size_inches(9, 3.6)
        scores, errors = figure.subplots(1, 2)
        scores.hist(controls.score, bins=20, color=GREY, label="random networks")
        scores.axvline(real.score, color=PALETTE[1], linewidth=2, label="real network")
        scores.yaxis.set_major_locator(MaxNLocator(integer=True))
        title = f"{self.facts['as_good']} of {self.facts['count']} score as well"
        scores.set(xlabel="score (lower is better)", ylabel="networks")
        scores.set_title(f"{title}: p = {self.facts['p']:.2g}")
        errors.plot(controls.effective_parameters, controls.lse, "o", color=GREY, markersize=4)
        errors.plot(real.effective_parameters, real.lse, "D", color=PALETTE[1])
        errors.set(
            xlabel="effective parameters", ylabel="mean squared error", title="Error against model complexity"
        )
        figure.legend(loc="outside lower center", ncols=2)


def random_networks(
    fit: Fit, *, count: int, keep: str, starts: int, seed: int, runner: Runner
) -> RandomNetworks:
    faults = Faults()
    if count > _MOST_NETWORKS:
        faults.add(f"count is {count:,}, above the limit of {_MOST_NETWORKS:,}.")
    if keep not in _NULLS:
        faults.add(f"keep must be edges or degrees, not {keep}.")
    faults.raise_if_any()
    problem, (rewire, kept) = for_any_wiring(fit.problem), _NULLS[keep]
    real = replace(problem.network, edges=tuple(sorted(problem.network.edges)))

    def control(index: int) -> Network:
        return rewire(real, stream(seed, "network", index))

    remedy = "Lower --count or --starts, or fit a part of the network."
    check_work(problem, (count + 1) * starts, remedy)
    # Where more genes come to regulate, a control is far more work than the real network.
    check_work(with_network(problem, control(0), keep_weights=False), (count + 1) * starts, remedy)
    if all(control(index) == real for index in range(max(count, _LEAST_TRIES))):
        advice = " Try --keep edges." if keep == "degrees" else ""
        raise InputError(f"No other network with the same {kept} was found to compare with.{advice}")
    networks = [real, *map(control, range(count))]
    distinct = list(dict.fromkeys(networks))
    fit_network = partial(_fit_network, problem, initial_hyperparameters(problem, None), starts, seed)
    found = dict(zip(distinct, runner.map("Fitting networks", fit_network, distinct), strict=True))

    names, real_edges = ["real", *(f"random {number + 1}" for number in range(count))], set(real.edges)
    table = pd.DataFrame(
        {"network": name, **asdict(found[network]), "shared_edges": len(real_edges & set(network.edges))}
        for name, network in zip(names, networks, strict=True)
    )
    edges = pd.DataFrame(
        [(name, *edge) for name, network in zip(names, networks, strict=True) for edge in network.edges],
        columns=["network", "regulator", "target"],
    )
    # A control that could not be fitted is not known to be worse.
    as_good = int(np.sum(~(table.score[1:] > table.score[0])))
    p = (1 + as_good) / (1 + count)
    summary = f"{as_good} of {count} random networks with the same {kept} score as well as the real one "
    summary += (
        f"(p = {p:.2g}). {_verdict(p, count, networks.count(real))}{_caveats(table, len(distinct) - 1)}"
    )
    facts = {"p": p, "as_good": as_good, "count": count, "starts": starts, "seed": seed, "keep": keep}
    return RandomNetworks._about(fit, summary, {"networks": table, "edges": edges}, facts)


def _fit_network(
    problem: Problem, hyperparameters: Hyperparameters, starts: int, seed: int, network: Network
) -> NetworkEvidence:
    problem = forget_starts(with_network(problem, network, keep_weights=False))
    cost, first = hyperparameters.cost(problem), problem.to_point(problem.table.value)
    try:
        return network_evidence(problem, cost, search(problem, cost, [first], starts, seed, SERIAL))
    except FitError:
        return NetworkEvidence(np.nan, np.nan, np.nan, converged=False)


def _verdict(p: float, count: int, copies_of_real: int) -> str:
    if p <= _SIGNIFICANT:
        return _FAVOURS
    if 1 / (1 + count) > _SIGNIFICANT:
        return "So few networks cannot give p of 0.05 or less: that takes 19."
    if copies_of_real / (1 + count) > _SIGNIFICANT:
        return f"So few are possible that {copies_of_real - 1} are the real one, and p cannot reach 0.05."
    return _CANNOT_TELL


def _caveats(table: pd.DataFrame, others: int) -> str:
    text = f" The draws hold only {others} other networks." if others < len(table) - 1 else ""
    if failed := int(table.score.isna().sum()):
        text += f" {failed} could not be fitted, and count against the real network."
    if unfinished := int((~table.converged).sum()) - failed:
        text += f" {unfinished} of the fits did not converge."
    return text
