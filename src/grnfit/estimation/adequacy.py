"""Whether the fit is as good as the replicates allow, and better than the same model with no edges."""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from grnfit.arrays import Floats
from grnfit.estimation.effort import effort_for
from grnfit.estimation.fit import Adequacy, Fit
from grnfit.estimation.noise import lack_of_fit, redundancy, replicate_scatter
from grnfit.estimation.problem import Problem
from grnfit.estimation.search import local_fit
from grnfit.estimation.stimulus import first_reach
from grnfit.estimation.weighting import informed_shares, per_gene
from grnfit.network import Network


def find_adequacy(fit: Fit) -> Adequacy:
    """Both tests are F tests on effective degrees of freedom, and so approximate."""
    problem, noise = fit.problem, fit.weighting.noise
    informed = _informed(fit)
    predicted = problem.predict(fit.values)
    scatter, misses = replicate_scatter(problem), lack_of_fit(problem, predicted, per_gene(problem, informed))
    ratio = misses.pooled / scatter.pooled if scatter.pooled > 1e-12 else np.nan

    bare = without_edges(problem)
    # Without edges, a stimulus has to reach other genes.
    weighting = replace(fit.weighting, reach=first_reach(bare))
    minimum = local_fit(weighting.cost(bare), bare.to_point(bare.table.value))
    rival = Fit(bare, weighting, (minimum,), starts=1, seed=0)
    rival_informed = _informed(rival)
    # By chance alone, a parameter with informed share s lowers chi-square by s (2 - s).
    extra_df = np.sum(informed * (2 - informed)) - np.sum(rival_informed * (2 - rival_informed))
    gain = np.sum(
        (rival.squared_errors - fit.squared_errors) / (noise**2 * redundancy(problem, predicted, noise))
    )
    error_df = max(misses.df.sum() + scatter.df.sum(), 1.0)
    return Adequacy(
        effective_parameters=float(informed.sum()),
        lack_of_fit=float(ratio),
        p_lack_of_fit=float(fdtrc(misses.df.sum(), scatter.df.sum(), ratio)),
        lse_without_edges=rival.lse,
        p_edges=float(fdtrc(max(extra_df, 1.0), error_df, max(gain, 0.0) / max(extra_df, 1.0))),
    )


def _informed(fit: Fit) -> Floats:
    if fit.uncertainty and effort_for(fit.problem).large:
        return fit.uncertainty.informed  # nearly the same, and already paid for
    return informed_shares(fit.weighting.cost(fit.problem.with_squared_loss), fit.minima[0].point)


def without_edges(problem: Problem) -> Problem:
    """Each gene on its own, with a free production rate, since a threshold no longer sets its level."""
    table = problem.table.select(problem.table.kind != "weight")
    is_threshold = table.kind == "threshold"
    table = replace(
        table,
        value=np.where(is_threshold, 0.0, table.value),
        free=(table.free & ~is_threshold) | (table.kind == "production"),
    )
    return replace(problem, network=Network(problem.network.genes, ()), table=table)
