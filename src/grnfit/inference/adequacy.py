"""Whether the fit is as good as the replicates allow, and whether its wiring passes the control."""

import numpy as np
from scipy.special import fdtrc

from grnfit.inference.control import wiring_p
from grnfit.inference.fit import Adequacy, Fit
from grnfit.inference.misfit import Misfit
from grnfit.inference.noise import lack_of_fit
from grnfit.inference.weighting import informed_shares
from grnfit.numerics import Floats


def find_adequacy(fit: Fit) -> Adequacy:
    """The test against the replicates is an F test on effective degrees of freedom, and so approximate."""
    problem, informed = fit.problem, _informed(fit)
    predicted, misfit = problem.predict(fit.values), Misfit.of(problem, fit.values)
    scatter, misses = (
        problem.scatter,
        lack_of_fit(problem, predicted, problem.system.per_gene(informed)),
    )
    ratio = misses.pooled / scatter.pooled if scatter.pooled > 1e-12 else np.nan
    return Adequacy(
        effective_parameters=float(informed.sum()),
        lack_of_fit=float(ratio),
        p_lack_of_fit=float(fdtrc(misses.df.sum(), scatter.df.sum(), ratio)),
        explained=float(1 - misfit.missed.sum() / (misfit.varied.sum() or np.nan)),
        p_wiring=wiring_p(problem, fit.seed),
    )


def _informed(fit: Fit) -> Floats:
    if fit.uncertainty and fit.effort.large:
        return fit.uncertainty.informed  # nearly the same, and already paid for
    return informed_shares(fit.weighting.cost(fit.problem.with_squared_loss), fit.minima[0].point)
