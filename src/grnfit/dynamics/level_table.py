"""The work and the errors at each level of a hierarchical fit, beside those of the joint fit."""

import numpy as np
import pandas as pd

from grnfit.inference.fit import Estimate, Staged
from grnfit.inference.problem import Problem
from grnfit.network.levels import gene_levels
from grnfit.numerics import Floats


def level_table(fit: Estimate, staged: Staged) -> pd.DataFrame:
    """`mae` is the median absolute error, as in Zhang et al. 2018."""
    problem, joint = fit.problem, staged.joint
    level = np.array(list(gene_levels(problem.network).values()))
    parameters = problem.system.per_gene(np.ones(problem.system.unknown_rows.size))
    own, everything = _errors(problem, fit.values), level > 0
    seconds = sum(work.seconds for work in staged.levels)
    parts = [
        (str(number), level == number, own, work.iterations, work.seconds, np.nan)
        for number, work in enumerate(staged.levels, start=1)
    ]
    parts.append(("all", everything, own, fit.minima[0].iterations, seconds, fit.objective))
    if joint:
        errors = _errors(problem, problem.to_values(joint.minimum.point))
        parts.append(
            ("joint", everything, errors, joint.minimum.iterations, joint.seconds, joint.minimum.objective)
        )
    rows = []
    for name, genes, errors, iterations, seconds, objective in parts:
        sizes = pd.Series(np.abs(errors[:, genes]).ravel()).dropna()
        counts = {"level": name, "genes": genes.sum(), "parameters": int(parameters[genes].sum())}
        work = {"iterations": iterations, "seconds": seconds}
        rows.append(counts | work | {"mse": (sizes**2).mean(), "mae": sizes.median(), "objective": objective})
    return pd.DataFrame(rows)


def _errors(problem: Problem, values: Floats) -> Floats:
    """Samples x genes, and NaN where nothing is scored."""
    measured, at = problem.samples
    errors = (problem.predict(values)[at] - measured) * problem.observation.error_unit
    return np.where(problem.scored[at] > 0, errors, np.nan)
