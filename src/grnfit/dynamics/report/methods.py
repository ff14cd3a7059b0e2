"""The methods paragraph of a fit: what was done, with which settings and assumptions, and whom to cite."""

from importlib.metadata import version
from typing import cast

import pandas as pd

from grnfit.dynamics.latent.summary import on_half_lives
from grnfit.dynamics.verdicts import is_supported
from grnfit.errors import listing, plural
from grnfit.expression.parameters import BASELINE, DEGRADATION, STIMULUS, WEIGHT
from grnfit.inference.constants import CALL_CONFIDENCE, NEGLIGIBLE_EFFECT, SHUFFLES, SIGNIFICANT
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent import constants
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.methods import RIDGE, method_of
from grnfit.inference.ridge import Regression
from grnfit.page.parts import ABURATANI, CAO, DAHLQUIST, ZHANG, PageTable, Section

_PASSES = (
    f"The whole fit passes if at most {SIGNIFICANT:.0%} of the wirings score as well (here p = {{:.2g}}). "
    "Where the wiring did little or no better than a typical shuffle, only trusted regulators' edges could "
    "be decided."
)


def fit_methods(fit: Estimate) -> Section:
    search = {"alpha": f"{fit.alpha:.6g}", "value of the objective": f"{fit.objective:.6g}"}
    assumptions = (
        "The model assumes that the network lists every regulator that matters, and it uses a regulator's "
        "mRNA in place of its activity. A factor that is switched on by phosphorylation or by moving to the "
        "nucleus breaks this, and its weights may then vanish or take the wrong sign, however good the fit."
    )
    if isinstance(fit, LatentFit):
        steps, control, search = (
            [_design(fit), *_activities(fit)],
            _shuffles(fit),
            {"steps": str(fit.iterations)},
        )
        model = {"method": "unmeasured activities", "deletion": str(fit.knots.deletion)}
        assumptions = (
            "The model assumes that a regulator's targets share one activity, that their half-lives are "
            "constant, and that most known signs are right. An activity is what the listed targets have in "
            "common, which may be the work of another factor with the same targets. Without the regulator's "
            "mutant, a sign shows that a target follows that activity, and not that it needs the regulator."
        )
    elif isinstance(fit, Fit):
        steps = [_deletions(fit), _design(fit), _model(fit), _baselines(fit), _estimation(fit)]
        problem, control, search["starts"] = fit.problem, _control(fit), str(fit.starts)
        model = {
            "method": method_of(fit).label,
            "kinetics": problem.kinetics,
            "objective": problem.objective,
            "loss": problem.loss,
        }
    else:
        steps, control, model = [_regression(cast(Regression, fit))], "", {"method": RIDGE}
    parts = [_data(fit), *steps, _given(fit), _intervals(fit), _verdicts(fit), control]
    paragraph = " ".join(filter(None, parts))
    cited = {
        DAHLQUIST: "Dahlquist" in paragraph or "GRNmap" in paragraph,
        ZHANG: "Zhang" in paragraph,
        CAO: "Cao and Zhao" in paragraph,
        ABURATANI: "Aburatani" in paragraph,
    }
    settings = {**model, **search, "scale": fit.expression.scale, "seed": str(fit.seed)}
    rows = [*settings.items(), *((f"SHA-256 of {name}", digest) for name, digest in fit.checksums)]
    table = PageTable("Settings and inputs", pd.DataFrame(rows, columns=["name", "value"]), folded=True)
    references = [paper for paper, used in cited.items() if used]
    return Section("Methods", [paragraph, assumptions], tables=[table], references=references)


def _data(fit: Estimate) -> str:
    network, conditions, scale = fit.network, fit.expression.conditions, fit.expression.scale
    added = f"{fit.observation.pseudocount:g}"
    logged = scale.counted or (isinstance(fit, LatentFit) and not scale.logged)
    one = "count" if scale.counted else "value"
    values = scale.words + f", compared with the model as log2 ({one} + {added})" * logged
    genes = int((fit.counts > 0).sum()) + (fit.genome if isinstance(fit, LatentFit) else 0)
    used = (fit.versions or {}).get("grnfit") or version("grnfit")
    return (
        f"A network of {plural(len(network.genes), 'gene')} and "
        f"{plural(len(network.edges), 'edge')} was {'fitted to' if fit.was_estimated else 'compared with'} "
        f"{plural(fit.counts.sum(), 'value')} ({values}) "
        f"from {plural(len(conditions), 'condition')}, using grnfit {used}."
    ) + scale.counted * (
        " Each sample's counts were divided by its size factor (the median of ratios)"
        + ", unless the table had under 100 genes and was taken as normalised" * (genes < 100)
        + "."
    )


def _activities(fit: LatentFit) -> list[str]:
    by_mrna, deleted = fit.acting[len(fit.latent) :], any(one.deleted for one in fit.expression.conditions)
    drive = (
        f"that varies as {fit.genome:,} genes outside the regulons do"
        if fit.genome
        else "that is smooth in time"
    )
    return [
        f"{plural(len(fit.latent), 'regulator')} ({listing(fit.latent)}) had an unmeasured "
        "activity (after Aburatani 2011), a free curve in each condition (after Cao and Zhao 2008) with a "
        "Gaussian process prior.",
        f"The others ({listing(by_mrna)}) were read from their smoothed log2 mRNA." * bool(by_mrna),
        "A deleted regulator's activity was held at one level in its strain." * deleted,
        "Each target's relative level x follows dx/dt = d (2^u - x), where u is the weighted sum of its "
        "regulators' activities and d is its degradation rate.",
        f"Its log2 level may also have a drive that the network lacks: a curve {drive}, whose size was "
        "learnt from the data.",
        "The activities were estimated by Gauss-Newton steps on the marginal likelihood, with each target's "
        "weights and rate integrated out by Laplace's approximation.",
        f"A further {plural(fit.prior_targets, 'edge')} of the prior helped to show them."
        * bool(fit.prior_targets),
        f"The known signs of {plural(fit.signs.astype(bool).sum(), 'edge')} served as a prior for that, and "
        "each weight was then estimated again without its own." * bool(fit.signs.any()),
        on_half_lives(fit, remedy=False),
        "The fit did not converge." * (not fit.converged),
    ]


def _sign_rule(fit: LatentFit) -> str:
    rivals = "other genes" if fit.genome else "chance"
    return (
        f"An edge was given a sign where its target stood out from {rivals} with a probability of at least "
        f"{constants.STANDS_OUT}, its weight's interval excluded zero, and the regulator's direction was "
        "shown by its mutant, by the known signs of its other targets, or by trust in its mRNA."
    )


def _shuffles(fit: LatentFit) -> str:
    if not fit.uncertainty or is_supported(fit) is None:
        return "The whole fit was not tested against shuffled wiring."
    return (
        f"As a control, the regulons' changes were compared with those in {constants.SHUFFLES} shuffles of "
        f"the genes' labels. {_PASSES.format(fit.p_wiring)}"
    )


def _regression(fit: Regression) -> str:
    chosen = "chosen by leave-one-out cross-validation" if fit.alpha_chosen else f"of {fit.alpha:.3g}"
    return (
        "Each gene's steady-state values were regressed on those of its regulators by ridge regression, "
        f"with a penalty {chosen} (after Zhang et al. 2018)."
    )


def _deletions(fit: Fit) -> str:
    mutants = [series for series in fit.expression.conditions if series.deleted]
    if not mutants:
        return ""
    deleted = dict.fromkeys(gene for series in mutants for gene in series.deleted)
    text = f"Deleted genes ({listing(deleted)}) were held at zero in their strains"
    if not any(series.is_course for series in mutants):
        return f"{text}."
    problem, sudden = fit.problem, f"{text} from time 0, as if removed suddenly."
    if not problem.model.deletion.settled:
        return sudden
    # The published objectives start such ratios at the wild type's levels, whatever the setting.
    own_ratios = any(map(fit.expression.against_own_start, mutants))
    if not problem.objective.likelihood and own_ratios:
        return sudden + " For the intervals, the strains were taken to have settled before." * bool(
            fit.uncertainty
        )
    return f"{text}, which were taken to have settled before time 0."


def _design(fit: Estimate) -> str:
    conditions = fit.expression.conditions
    free = fit.latent if isinstance(fit, LatentFit) else ()
    forced = [
        f"{one} in {series.name}" for series in conditions for one in series.forced if one.gene not in free
    ]
    less = [f"{series.corrected_by} from {series.name}" for series in conditions if series.corrected_by]
    sentences = {
        "Batch effects were removed from each gene by least squares.": fit.expression.spent_freedom,
        f"The change of a time-matched control was subtracted ({listing(less)}).": less,
        f"Genes set by the experimenter took their measured or stated levels ({listing(forced)}).": forced,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _baselines(fit: Fit) -> str:
    if not fit.starts or not fit.table.of_kind(BASELINE).size:
        return ""
    return (
        "Ratios to the same time 0 share its error, which was estimated as a baseline for each gene "
        "and is included in this page's curves, though not in trajectories.csv."
    )


def _model(fit: Fit) -> str:
    problem, table = fit.problem, fit.table
    text = (
        "Each gene's level follows a differential equation, with first-order degradation and production by "
        f"{problem.kinetics.words(problem.model.exponent)}."
    )
    text = " ".join([text, *problem.model.sentences(fit.expression.time_unit or "units of time")])
    if table.of_kind(STIMULUS).size:
        where = (
            "genes that were searched for under a sparse prior"
            if fit.hyperparameters.reach
            else "named genes"
        )
        text += f" A stimulus drove {where}."
    if fit.starts:
        rates = table.free[table.of_kind(DEGRADATION)][~problem.is_unfitted]
        some = f"estimated for {plural(rates.sum(), 'gene')}, and held for the others"
        how = "estimated" if rates.all() else some if rates.any() else "held fixed"
        text += f" Degradation rates were {how}."
    return text


def _estimation(fit: Fit) -> str:
    problem = fit.problem
    if not fit.starts:
        return method_of(fit).paragraph(fit)
    objective = problem.objective.words(problem.loss)
    source = "chosen by marginal likelihood" if fit.hyperparameters.chosen else "set beforehand"
    if fit.sweep:
        source = "the corner of the L-curve"
    return (
        f"The {plural(problem.table.free.sum(), 'free parameter')} were estimated by {objective} "
        f"(alpha {fit.alpha:.3g}, {source}). {method_of(fit).paragraph(fit)}"
        + " The fit did not converge."
        * (not fit.converged)
    )


def _given(fit: Estimate) -> str:
    table = fit.table
    counts = {"sign": fit.table.signed.sum(), "weight": (~table.free[table.of_kind(WEIGHT)]).sum()}
    given = [f"The {what} of {plural(count, 'edge')} was given." for what, count in counts.items() if count]
    return " ".join(given) if fit.was_estimated and not isinstance(fit, LatentFit) else ""


def _intervals(fit: Estimate) -> str:
    if not fit.uncertainty:
        return "No intervals were computed."
    standard = isinstance(fit, Fit) and not fit.problem.objective.likelihood
    return (
        f"95% intervals come from {fit.uncertainty.method}"
        + ", under a Gaussian likelihood with grnfit's standard prior" * standard
        + ", with no correction for the number of edges."
    )


def _verdicts(fit: Estimate) -> str:
    if not fit.uncertainty:
        return ""
    if isinstance(fit, LatentFit):
        return (
            f"{_sign_rule(fit)} Trust was given to {listing(fit.trusted) or 'no regulator'}. An edge was "
            "said to have no effect where the regulator's mutant showed that losing it changes the target "
            f"by under {NEGLIGIBLE_EFFECT} log2 units."
        )
    if not (isinstance(fit, Fit) and fit.calls):
        return "No edge was tested for activation or repression."
    everyone = set(fit.trusted) >= {regulator for regulator, _ in fit.network.edges}
    trusted = "none" if not fit.trusted else "every regulator" if everyone else listing(fit.trusted)
    return (
        f"An edge was given a sign where that had a probability of at least {CALL_CONFIDENCE}, once the "
        "direction of the regulator's activity was known: from its mutant measured against the wild type, or "
        f"from the assumption that its mRNA stands for its activity (made for {trusted}). Such an "
        "edge was said to have no effect where losing the regulator was shown to change the target "
        f"by under {NEGLIGIBLE_EFFECT} log2 units. No edge was decided where the target was badly fitted, "
        "or the regulator was and did not follow its data."
    )


def _control(fit: Fit) -> str:
    if not fit.calls or not fit.adequacy or not fit.network.edges:
        return ""
    if is_supported(fit) is None:
        return "The whole fit could not be tested against shuffled wiring."
    return (
        f"As a control, the wiring was compared with {SHUFFLES} shuffles in which genes traded their "
        "regulators, each gene being fitted on its own to the regulators' smoothed measurements. "
        + _PASSES.format(fit.adequacy.p_wiring)
    )
