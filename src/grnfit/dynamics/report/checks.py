"""Every check on a fit, its own and those of saved analyses, and the one verdict that the worst decides."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from grnfit.dynamics.analyze.analysis import Analysis
from grnfit.dynamics.analyze.questions import cross_validation
from grnfit.dynamics.analyze.questions.candidates import FITTED
from grnfit.dynamics.tables import edge_table
from grnfit.dynamics.verdicts import SIGNS, fit_quality, is_supported, whole_verdict
from grnfit.errors import listing, plural
from grnfit.inference.constants import MOST_UNEXPLAINED, NO_BETTER_THAN_SHUFFLED, SIGNIFICANT
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.ridge import Regression

_MOST_BADLY_FITTED = 0.2  # of the genes. Each is named and gets no call, so a few do not spoil the rest.
_LONGEST_HALF_LIFE = 5.0  # times the longest course
_WIRING = "Check the network and the genes' labels, as “grnfit activity” does with a whole genome's table."
_SHUFFLED, _RANDOM = "shuffled wiring", "random networks"
_PASSED = {
    _SHUFFLED: "The network explains the data better than shuffled wiring.",
    _RANDOM: "The network explains the data better than random networks.",
    "fit to the data": "The curves have no serious misfit to the data.",
    "cross-validation": "It predicts data that were left out.",
    "random starts": "New random starts found no better fit.",
    "recovery": "Its weights can be recovered from simulated data.",
    "profile likelihood": "Profile likelihood confirms its clear weights.",
    "edge deletion": "The fit needs at least one of its edges.",
    "candidate networks": "No candidate network explains the data clearly better.",
}


class Grade(IntEnum):
    """The grade of a check, from best to worst. One that these data do not allow counts neither way."""

    NOT_POSSIBLE, PASSED, DOUBTFUL, FAILED = range(4)

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Check:
    """The outcome of one check on a fit."""

    name: str
    grade: Grade
    finding: str  # in whole sentences, with the numbers
    fault: str = ""  # a clause for the verdict, if the check is doubtful or failed
    remedy: str = ""

    @property
    def line(self) -> str:
        """The outcome in one short sentence."""
        fault = re.sub(r"\bit\b", "this network", self.fault, count=1)
        return _PASSED[self.name] if self.grade == Grade.PASSED else f"{fault[0].upper()}{fault[1:]}."


def all_checks(fit: Estimate, analyses: Sequence[Analysis] = ()) -> list[Check]:
    """The worst first."""
    if not fit.was_estimated or not fit.converged:
        return []
    saved = [check for one in analyses if one.kind in _READERS for check in _READERS[one.kind](fit, one)]
    random = [check for check in saved if check.name == _RANDOM]
    saved = [check for check in saved if check.name != _RANDOM]
    own = [_wiring(fit, *random)] if fit.network.edges else []
    own += _misfit(fit) if isinstance(fit, Fit) else ()
    own += _of_activities(fit) if isinstance(fit, LatentFit) else ()
    return sorted([*saved, *own], key=lambda check: -check.grade)


def verdict(fit: Estimate, checks: Sequence[Check]) -> str:
    """Whether to trust the result, and the main reason. `checks` has the worst first."""
    if not fit.was_estimated:
        return "Nothing was fitted: this is the model with the values that were given."
    if not fit.converged:
        return "No conclusion can be drawn from this fit."
    if not fit.network.edges:
        return "This network has no edges, so there is no wiring to test."
    if checks[0].grade == Grade.FAILED:
        return f"Do not rely on this network as a whole: {checks[0].fault}."
    if checks[0].grade == Grade.DOUBTFUL:
        return f"Treat this result with caution: {checks[0].fault}."
    passed = dict.fromkeys(check.name for check in checks if check.grade == Grade.PASSED)
    return f"This fit can be trusted as far as it has been checked ({listing(passed)})."


def failure(fit: Estimate, analyses: Sequence[Analysis] = ()) -> str:
    """The verdict if a check failed, and otherwise nothing."""
    checks = all_checks(fit, analyses)
    return verdict(fit, checks) if checks and checks[0].grade == Grade.FAILED else ""


def _wiring(fit: Estimate, random: Check | None = None) -> Check:
    """The tests against shuffled wiring and random networks ask one question, and get one answer."""
    control = _control(fit)
    if not random or not random.grade:
        return control
    if is_supported(fit) is None:
        return random
    if random.grade == control.grade:
        return replace(control, finding=f"{control.finding} {random.finding}")
    worse, better = (control, random) if control.grade > random.grade else (random, control)
    finding = (
        f"The wiring is not established: it takes both tests, and the data tell it from {better.name} but "
        f"not from {worse.name}. {random.finding} Against shuffled wiring, p = {fit.p_wiring:.2g}."
    )
    return replace(worse, finding=finding)


def _control(fit: Estimate) -> Check:
    name, supported = _SHUFFLED, is_supported(fit)
    finding = "The whole fit has not been tested against shuffled wiring."
    if isinstance(fit, Regression):
        fault = "a regression shows only which genes move together, and is not tested against shuffled wiring"
        return Check(name, Grade.DOUBTFUL, finding, fault)
    finding = whole_verdict(fit) or finding
    if not fit.uncertainty:
        fault = "the weights were estimated without intervals, so how sure they are is unknown"
        return Check(name, Grade.DOUBTFUL, finding, fault)
    if isinstance(fit, Fit) and not fit.calls:
        return Check(name, Grade.DOUBTFUL, finding, "it has not been tested against shuffled wiring")
    if supported is None and isinstance(fit, LatentFit) and not fit.genome:
        fault = "there are no other genes to compare its targets with"
        return Check(name, Grade.DOUBTFUL, finding, fault, "Fit the whole genome's table.")
    if supported is None:
        return Check(name, Grade.DOUBTFUL, finding, "its wiring cannot be tested against shuffled wiring")
    if supported:
        return Check(name, Grade.PASSED, finding)
    return Check(name, Grade.FAILED, finding, "the data do not tell it from shuffled wiring", _WIRING)


def _misfit(fit: Fit) -> Iterator[Check]:
    if not (found := fit.adequacy):
        return
    name, finding = "fit to the data", " ".join(fit_quality(fit))
    remedy = (
        "Look at the genes that are missed most, under Diagnostics. They may lack a regulator, "
        "or respond to the treatment directly (--stimulus)."
    )
    bad = int(fit.calls.badly_fitted.sum()) if fit.calls else 0
    if found.explained <= 0:
        yield Check(name, Grade.FAILED, finding, "its equations explain none of the variation", remedy)
    elif found.p_lack_of_fit < SIGNIFICANT and found.unexplained > MOST_UNEXPLAINED:
        fault = "the model leaves most of the reproducible variation unexplained"
        yield Check(name, Grade.DOUBTFUL, finding, fault, remedy)
    elif bad > _MOST_BADLY_FITTED * np.count_nonzero(fit.counts):
        yield Check(name, Grade.DOUBTFUL, finding, f"the model fits {plural(bad, 'gene')} badly", remedy)
    else:
        yield Check(name, Grade.NOT_POSSIBLE if np.isnan(found.lack_of_fit) else Grade.PASSED, finding)


def _of_activities(fit: LatentFit) -> Iterator[Check]:
    typical, span = fit.typical.half_lives[0], fit.expression.span
    if fit.typical.source != "data" and 0 < _LONGEST_HALF_LIFE * span < typical:
        finding = f"The typical half-life is {typical:.3g}, and the longest course ends at {span:g}."
        remedy = "Give the half-lives in the data's unit of time, or name both units."
        yield Check("half-lives", Grade.FAILED, finding, "its mRNAs are too slow to respond in time", remedy)
    if not fit.scatter.df.any():
        finding = "With no replicates, noise is read from the weakest patterns in the data."
        yield Check("replicates", Grade.DOUBTFUL, finding, "the data have no replicates", "Add replicates.")


def _cross_validation(fit: Estimate, found: Analysis) -> Iterator[Check]:
    penalty = " or use a larger --alpha" * isinstance(fit, Fit)
    remedy = (
        f"Do not use this model's simulations as predictions. Fit fewer edges{penalty}, and run the "
        "cross-validation again."
    )
    overall = found.tables["overall"]
    ratios = (overall.error / overall.error_without_edges).sort_values(ascending=False)
    for place, ratio in ratios.items():
        row = overall.loc[place]
        name = "cross-validation"
        finding = cross_validation.sentence(row)
        unit = cross_validation.WAYS[row.by]
        if (p := row.get("p_shuffled", 0.0)) > SIGNIFICANT:
            # A gene's own values nearly fix a time between them, so one way alone may show little.
            grade = Grade.FAILED if overall.p_shuffled.min() > NO_BETTER_THAN_SHUFFLED else Grade.DOUBTFUL
            fault = f"it does not predict a left-out {unit} clearly better than shuffled wiring"
            yield Check(name, grade, finding, fault, _WIRING)
        if ratio < 1 and 2 * row.folds_won > row.folds:
            yield from [Check(name, Grade.PASSED, finding)] * bool(p <= SIGNIFICANT)
            continue
        fault = f"it predicts a left-out {unit} {cross_validation.compared(ratio)} than a model with no edges"
        if not ratio >= 1:
            fault = f"it does not reliably predict a left-out {unit}"
        grade = Grade.FAILED if ratio >= cross_validation.WORSE else Grade.DOUBTFUL
        yield Check(name, grade, finding, fault, remedy)


def _random_networks(fit: Estimate, found: Analysis) -> Iterator[Check]:
    shared = found.table.shared_edges
    least_p = (shared == shared.iloc[0]).mean()  # the real network ties with itself and its copies
    grade = Grade.PASSED if found.facts["p"] <= SIGNIFICANT else Grade.FAILED
    grade = Grade.NOT_POSSIBLE if least_p > SIGNIFICANT else grade
    fault = "the data do not tell it from random networks"
    yield Check(_RANDOM, grade, found._in_report, fault, _WIRING)


def _starts(fit: Estimate, found: Analysis) -> Iterator[Check]:
    runs = found.tables["runs"]
    lower = int((runs.converged & ~runs.reached_fit & (runs.objective < fit.objective)).sum())
    finding = f"{lower or 'None'} of {len(runs)} new random starts found a better fit than this one."
    fault, remedy = "a better fit than this one exists", "Fit again with --method joint and more --starts."
    yield Check("random starts", _doubtful_if(lower), finding, fault, remedy)


def _recovery(fit: Estimate, found: Analysis) -> Iterator[Check]:
    """A weight that is missed by its own size is no better known than by guessing zero."""
    weights = fit.weights
    miss = found.table.weight_rmse[found.table.noise].min()
    if np.isfinite(miss):
        size = np.sqrt(np.mean(weights**2))
        finding = (
            f"In noisy data simulated from this fit, weights of typical size {size:.2g} are recovered with "
            f"an error of {miss:.2g} at best."
        )
        fault = "its weights cannot be recovered even from simulated data"
        yield Check("recovery", _doubtful_if(miss >= size), finding, fault, "Measure more replicates.")


def _profile(fit: Estimate, found: Analysis) -> Iterator[Check]:
    edges = edge_table(fit)
    claimed = edges[edges.association.isin(SIGNS)]
    profiled = found.table[
        found.table.parameter.isin("weight " + claimed.regulator + " -> " + claimed.target)
    ]
    if len(profiled):
        lost = profiled.parameter[(profiled.lower <= 0) & (profiled.upper >= 0)].str.removeprefix("weight ")
        finding = (
            f"Profile likelihood confirms {len(profiled) - len(lost)} of {len(profiled)} clear weights."
            + f" Its interval includes zero for {listing(lost, 4)}." * bool(len(lost))
        )
        fault = f"profile likelihood does not confirm {len(lost)} of its clear weights"
        yield Check("profile likelihood", _doubtful_if(len(lost)), finding, fault)


def _edge_deletion(fit: Estimate, found: Analysis) -> Iterator[Check]:
    fault = "any one of its edges can be deleted without a worse fit"
    yield Check("edge deletion", _doubtful_if(not found.facts["needed"]), found.summary, fault)


def _candidates(fit: Estimate, found: Analysis) -> Iterator[Check]:
    """A fitted network that was among the candidates has their name for it, and cannot be told here."""
    for behind in found.table.behind[found.table.network == FITTED]:
        grade, best = _doubtful_if(behind >= found.facts["strong"]), found.facts["best"]
        fault = f"the candidate network {best} explains the data clearly better"
        yield Check("candidate networks", grade, found.summary, fault, f"Fit the network {best} instead.")


def _doubtful_if(doubt: object) -> Grade:
    return Grade.DOUBTFUL if doubt else Grade.PASSED


# The other analyses explore a fit and do not test it.
_READERS: dict[str, Callable[[Estimate, Analysis], Iterable[Check]]] = {
    "cross-validation": _cross_validation,
    "random-networks": _random_networks,
    "candidates": _candidates,
    "starts": _starts,
    "recovery": _recovery,
    "profile": _profile,
    "edge-deletion": _edge_deletion,
}
