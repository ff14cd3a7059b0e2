"""The methods paragraph of a fit: what was done, with which settings and assumptions, and whom to cite."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from grnfit.dynamics.calls.deletions import NEGLIGIBLE_EFFECT
from grnfit.dynamics.estimation.control import SHUFFLES, SIGNIFICANT
from grnfit.dynamics.estimation.effort import effort_for
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.uncertainty import CALL_CONFIDENCE
from grnfit.dynamics.verdicts import is_supported
from grnfit.errors import listing, plural
from grnfit.page import papers
from grnfit.page.parts import Section, Table

_PRODUCTION = {
    "sigmoid": "a sigmoid function of the weighted sum of its regulators' levels (Dahlquist et al. 2015)",
    "michaelis-menten": "GRNmap's Michaelis-Menten function of its regulators' levels",
    "hill": "Hill functions of its regulators' levels (exponent {:g}) in an AND gate (Cao and Zhao 2008)",
    "hill-or": "Hill functions of its regulators' levels (exponent {:g}) in an OR gate",
    "linear": "a linear function of its regulators' levels",
}
_SCALES = {
    "log2-ratio": "log2 ratios",
    "log2": "log2 levels",
    "linear": "levels on a linear scale",
    "counts": "counts, compared with the model as log2 (count + 5)",
}


def fit_methods(fit: Fit) -> Section:
    problem = fit.problem
    steps = (
        [_regression(fit)]
        if fit.method == "ridge"
        else [_deletions(fit), _model(fit), _baselines(fit), _estimation(fit)]
    )
    parts = [_data(fit), *steps, _given(fit), _intervals(fit), _verdicts(fit), _control(fit)]
    paragraph = " ".join(filter(None, parts))
    assumptions = (
        "The model assumes that the network lists every regulator that matters, and it uses a regulator's "
        "mRNA in place of its activity. A factor that is switched on by phosphorylation or by moving to the "
        "nucleus breaks this, and its weights may then vanish or take the wrong sign, however good the fit. "
        "That is why a weight's sign alone is only an association."
    )
    cited = {
        papers.DAHLQUIST: "Dahlquist" in paragraph or "GRNmap" in paragraph,
        papers.ZHANG: "Zhang" in paragraph,
        papers.CAO: "Cao and Zhao" in paragraph,
    }
    settings = {
        "method": fit.method if fit.starts else "forward simulation",
        "kinetics": problem.kinetics,
        "objective": "ridge" if fit.method == "ridge" else problem.objective,
        "loss": problem.loss,
        "alpha": f"{fit.alpha:.6g}",
        "value of the objective": f"{fit.objective:.6g}",
        "scale": problem.expression.scale,
        "starts": str(fit.starts),
        "seed": str(fit.seed),
    }
    rows = [*settings.items(), *((f"SHA-256 of {name}", digest) for name, digest in fit.checksums)]
    table = Table("Settings and inputs", pd.DataFrame(rows, columns=["name", "value"]), folded=True)
    references = [paper for paper, used in cited.items() if used]
    return Section("Methods", [paragraph, assumptions], tables=[table], references=references)


def _data(fit: Fit) -> str:
    problem, conditions = fit.problem, fit.problem.expression.conditions
    return (
        f"A network of {plural(len(problem.network.genes), 'gene')} and "
        f"{plural(len(problem.network.edges), 'edge')} was {'fitted to' if fit.starts else 'compared with'} "
        f"{plural(problem.scored.sum(), 'value')} ({_SCALES[problem.expression.scale]}) "
        f"from {plural(len(conditions), 'condition')}, using grnfit {version('grnfit')}."
    )


def _deletions(fit: Fit) -> str:
    mutants = [series for series in fit.problem.expression.conditions if series.deleted]
    if not mutants:
        return ""
    deleted = dict.fromkeys(gene for series in mutants for gene in series.deleted)
    text = f"Deleted genes ({listing(deleted)}) were held at zero in their strains"
    if not any(np.isfinite(series.times).any() for series in mutants):
        return f"{text}."
    problem, sudden = fit.problem, f"{text} from time 0, as if removed suddenly."
    if problem.deletion == "sudden":
        return sudden
    # The published objectives start such ratios at the wild type's levels, whatever the setting.
    own_ratios = problem.expression.scale == "log2-ratio" and any(
        series.baseline == "own" for series in mutants
    )
    if problem.objective != "standard" and own_ratios:
        return sudden + " For the intervals, the strains were taken to have settled before." * bool(
            fit.uncertainty
        )
    return f"{text}, which were taken to have settled before time 0."


def _baselines(fit: Fit) -> str:
    if not fit.starts or not fit.problem.table.of_kind("baseline").size:
        return ""
    return (
        "Ratios to the same time 0 share its error, which was estimated as a baseline for each gene "
        "and is left out of the drawn curves."
    )


def _regression(fit: Fit) -> str:
    chosen = "chosen by leave-one-out cross-validation" if fit.weighting.chosen else f"of {fit.alpha:.3g}"
    return (
        "Each gene's steady-state values were regressed on those of its regulators by ridge regression, "
        f"with a penalty {chosen} (after Zhang et al. 2018)."
    )


def _model(fit: Fit) -> str:
    problem, table = fit.problem, fit.problem.table
    text = (
        "Each gene's level follows a differential equation, with first-order degradation and production by "
        f"{_PRODUCTION.get(problem.kinetics, problem.kinetics).format(problem.exponent)}."
    )
    if problem.inputs:
        text += (
            f" Taken as measured, through smoothing splines and with no equation: {listing(problem.inputs)}."
        )
    if problem.followed:
        text += (
            " Where the equations could not be relied on to follow a regulator, its targets saw its smoothed "
            f"measurements instead ({listing(problem.followed)})."
        )
    if table.of_kind("stimulus").size:
        where = "genes that were searched for under a sparse prior" if fit.weighting.reach else "named genes"
        text += f" A stimulus acted on {where}."
    if fit.starts:
        rates = table.free[table.of_kind("degradation")][~problem.is_unfitted]
        some = f"estimated for {plural(rates.sum(), 'gene')}, and held for the others"
        how = "estimated" if rates.all() else some if rates.any() else "held fixed"
        text += f" Degradation rates were {how}."
    return text


def _estimation(fit: Fit) -> str:
    problem = fit.problem
    if not fit.starts:
        return "No parameter was estimated: the equations were solved with the given values."
    noise = "Gaussian" if problem.loss == "squared" else "Laplace"
    objective = {
        "standard": f"maximising a {noise} likelihood, with each gene's own noise, times a Gaussian prior",
        "paper": f"minimising the sum of {problem.loss} errors plus a penalty on squared parameters, as in "
        "Dahlquist et al. (2015)",
        "grnmap": f"minimising the mean {problem.loss} error plus GRNmap's penalty on squared parameters",
    }[problem.objective]
    source = "chosen by marginal likelihood" if fit.weighting.chosen else "set beforehand"
    if getattr(fit, "sweep", None):
        source = "the corner of the L-curve"
    return (
        f"The {plural(problem.table.free.sum(), 'free parameter')} were estimated by {objective} "
        f"(alpha {fit.alpha:.3g}, {source}). {_search(fit)}"
        + " The fit did not converge."
        * (not fit.converged)
    )


def _search(fit: Fit) -> str:
    starts = f"{plural(fit.starts, 'start')} (seed {fit.seed})"
    if fit.method == "hierarchical":
        return f"The network was fitted level by level (Zhang et al. 2018), with {starts} for each part."
    if fit.profiled:
        return (
            "Generalised profiling (Cao and Zhao 2008) put splines in place of exact solutions, with lambda "
            f"{fit.profiled.smoothing:.3g} and up to {max(fit.profiled.knots)} knots a series, starting from "
            "the best minima of a joint fit."
        )
    if fit.starts == 1 and effort_for(fit.problem).large:
        return "All were fitted jointly, starting from a fit made level by level (Zhang et al. 2018)."
    return f"All were fitted jointly, from {starts}."


def _given(fit: Fit) -> str:
    table = fit.problem.table
    counts = {"sign": fit.problem.table.signed.sum(), "weight": (~table.free[table.of_kind("weight")]).sum()}
    given = [f"The {what} of {plural(count, 'edge')} was given." for what, count in counts.items() if count]
    return " ".join(given) if fit.starts else ""


def _intervals(fit: Fit) -> str:
    if not fit.uncertainty:
        return "No intervals were computed."
    standard = fit.problem.objective != "standard" and fit.method != "ridge"
    return (
        f"95% intervals come from {fit.uncertainty.method}"
        + ", under a Gaussian likelihood with grnfit's standard prior" * standard
        + ". An association was reported where a weight's interval excludes zero, with no correction for the "
        "number of edges."
    )


def _verdicts(fit: Fit) -> str:
    if not fit.uncertainty:
        return ""
    if not fit.calls:
        why = "a regression shows associations only" if fit.method == "ridge" else "no anchor was looked for"
        return f"No edge was called activating or repressing, because {why}."
    everyone = set(fit.trusted) >= {regulator for regulator, _ in fit.problem.network.edges}
    trusted = "none" if not fit.trusted else "every regulator" if everyone else listing(fit.trusted)
    return (
        "An edge was called activating or repressing where its sign had a probability of at least "
        f"{CALL_CONFIDENCE} given an anchor for the direction of the regulator's activity. An anchor was the "
        "regulator's own mutant measured against the wild type, known signs of its other edges that agreed "
        f"with the data, or the assumption that its mRNA stands for its activity (made for {trusted}). An "
        "anchored edge was said to have no effect where losing the regulator was shown to change the target "
        f"by under {NEGLIGIBLE_EFFECT} log2 units. No verdict was given where the target was badly fitted, "
        "or the regulator was and did not follow its data."
    )


def _control(fit: Fit) -> str:
    if not fit.calls or not fit.adequacy or not fit.problem.network.edges:
        return ""
    if is_supported(fit) is None:
        return "The whole fit could not be tested against shuffled wiring."
    return (
        f"As a control, the wiring was compared with {SHUFFLES} shuffles in which genes traded their "
        "regulators, each gene being fitted on its own to the regulators' smoothed measurements. The whole "
        f"fit passes if at most {SIGNIFICANT:.0%} of the wirings score as well (here p = "
        f"{fit.adequacy.p_wiring:.2g}). Where the wiring did little or no better than a typical shuffle, "
        "only trusted regulators' edges could get a verdict."
    )
