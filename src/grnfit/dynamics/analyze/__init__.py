"""`grnfit.analyze`: questions to ask of a result. Each returns an `Analysis`.

This is the catalogue. An analysis is a module in `questions` and, here, its options and a function of the
same name. The catalogue loads no numerical library until a question is asked.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Unpack

import lazy_loader

from grnfit.dynamics.analyze import questions
from grnfit.errors import InputError
from grnfit.options import Function, Option, declared, given, only, takes
from grnfit.reading.options import NetworkLayout
from grnfit.tasks import running
from grnfit.tasks.options import Running, Seed

if TYPE_CHECKING:
    from grnfit.dynamics.analyze.analysis import Analysis as Analysis
    from grnfit.inference.fit import Fit
    from grnfit.inference.latent.fit import LatentFit


class CatalogueEntry(NamedTuple):
    """An analysis's public function, with what its command needs."""

    function: Callable[..., "Analysis"]
    options: type
    help: str
    example: str  # what follows the fit's folder
    arguments: Mapping[str, Option]  # the positional ones after the fit


CATALOGUE: dict[str, CatalogueEntry] = {}
# Why each of these is refused for a fit with activities.
_NEED_MRNA = {
    "lcurve": "that has no penalty to vary",
    "starts": "that has no random starts",
    "recovery": "it simulates the targets from their regulators' mRNA",
    "sensitivity": "it needs equations that the regulators' mRNA drives",
    "profile": "an activity has no scale of its own, so a held weight would only rescale it",
    "kinetics": "that has one kinetics, and its activities take up any delay",
    "random_networks": "its score leaves out the activities (cross-validation tests against shuffled wiring)",
    "edge_deletion": "its loss leaves out the activities (edges.csv has each weight's interval)",
    "candidates": "its score leaves out the activities",
}


def kinds() -> dict[str, type["Analysis"]]:
    """The class of each kind of answer, by which a saved one is opened."""
    from grnfit.dynamics.analyze.analysis import Analysis

    for name in CATALOGUE:
        getattr(questions, name)  # its module defines its class
    return {answer.kind: answer for answer in Analysis.__subclasses__()}


def _analysis(
    group: type, help: str, example: str = "", **arguments: Option
) -> Callable[[Function], Function]:
    """A decorator that is `takes`, and also enters the function in the catalogue."""

    def decorate(function: Function) -> Function:
        function = takes(group)(function)
        CATALOGUE[function.__name__] = CatalogueEntry(function, group, help, example, arguments)
        return function

    return decorate


def _ask(question: Callable[..., "Analysis"], result: object, **options: Any) -> "Analysis":
    """The question gets a `runner` in place of the options that make one."""
    from grnfit.inference.fit import Fit
    from grnfit.inference.latent.fit import LatentFit

    name = question.__module__.rpartition(".")[2]
    if isinstance(result, LatentFit) and name in _NEED_MRNA:
        raise InputError(
            f"The analysis {name.replace('_', '-')} does not apply to a fit with activities, since "
            f"{_NEED_MRNA[name]}. To run it, fit with --regulators mrna."
        )
    if not isinstance(result, Fit | LatentFit):
        raise InputError(
            "The analyses refit the dynamic model, and this fit is a regression on steady states. "
            "Its intervals are in edges.csv. With knockouts or time courses, fit with --method joint."
        )
    if not result.converged:
        remedy = "more --starts" if isinstance(result, Fit) else "fewer regulators, or --regulators mrna"
        raise InputError(f"This fit did not converge, so it cannot be analysed. Fit it with {remedy}.")
    own = {name: value for name, value in options.items() if name not in declared(Running)}
    with running(**only(Running, options)) as runner:
        return question(result, runner=runner, **own)


@_analysis(Running, "See how the error and the weights change with the penalty.")
def lcurve(result: "Fit", **options: Unpack[Running]) -> "Analysis":
    """Refit from a strong penalty to a weak one, each fit starting from the one before.

    Tables: `lcurve` (error and penalty at each alpha) and `estimates` (each parameter at each alpha).
    """
    return _ask(questions.lcurve.lcurve, result, **options)


class StartsOptions(Running, total=False):
    """The options of `starts`."""

    starts: Annotated[int, Option("How many to run.", 100, least=2)]
    seed: Seed


@_analysis(StartsOptions, "See whether independent random starts end at the same fit.", "--starts 50")
def starts(result: "Fit", **options: Unpack[StartsOptions]) -> "Analysis":
    """Run one local fit from each of many random starts. Unlike a fit's own, none builds on another.

    Tables: `parameters` (the spread of each over the starts) and `runs` (where each start ended).
    """
    return _ask(questions.starts.starts, result, **options)


class RecoveryOptions(Running, total=False):
    """The options of `recovery`."""

    steps: Annotated[
        Sequence[float] | None,
        Option(
            "Times between samples, in the data's unit. By default 5, 10 and 20 minutes, or, for a much "
            "shorter or longer course, 1/24, 1/12 and 1/6 of its span. Repeat the flag for several.",
            flag="--step",
            typed=list[float],
        ),
    ]
    starts: Annotated[int, Option("Local fits in each refit. None begins at the true values.", 16, least=2)]
    seed: Seed


@_analysis(
    RecoveryOptions,
    "Simulate data from the estimates, and see whether a new fit finds them again.",
    "--step 5 --step 30",
)
def recovery(result: "Fit", **options: Unpack[RecoveryOptions]) -> "Analysis":
    """Take the estimates as true, simulate data from them with and without noise, and fit those afresh.

    The simulated data have the real ones' conditions, measured genes, replicates and noise level.
    Tables: `recovery` (a row per data set) and `parameters` (true against recovered values).
    """
    return _ask(questions.recovery.recovery, result, **options)


@_analysis(Running, "Find which combinations of parameters move the curves, and which hardly do.")
def sensitivity(result: "Fit", **options: Unpack[Running]) -> "Analysis":
    """The sensitivity matrix V of Dahlquist et al. (2015), its eigenvectors, and the estimates' covariance.

    V sums, over genes and conditions, the time integral of (dx/dp)(dx/dp)', for levels x and free parameters
    p in their own units. It is often singular, so the covariance is not its inverse but the Gaussian
    approximation at the fit, from the real samples and the penalty.
    Tables: `directions` (eigenvalues), `parameters`, `eigenvectors`, `matrix` (V) and `covariance`.
    """
    return _ask(questions.sensitivity.sensitivity, result, **options)


class ProfileOptions(Running, total=False):
    """The options of `profile`."""

    parameters: Annotated[
        str | Sequence[str] | None,
        Option(
            'Names such as "RAP1 -> RPH1" and "production RPH1", or kinds such as "threshold". '
            "By default, every free weight. Repeat the flag for several.",
            flag="--parameter",
            typed=list[str],
            metavar="NAME",
        ),
    ]


@_analysis(
    ProfileOptions,
    "Find 95% intervals by moving one parameter and refitting the others.",
    '--parameter "RAP1 -> RPH1"',
)
def profile(result: "Fit", **options: Unpack[ProfileOptions]) -> "Analysis":
    """Profile-likelihood 95% intervals, under the same noise levels and prior as the fit's own intervals.

    Tables: `intervals` (a row per parameter) and `profiles` (the rise at each value tried).
    """
    return _ask(questions.profile.profile, result, **options)


class CrossValidationOptions(Running, total=False):
    """The options of `cross_validation`."""

    by: Annotated[str, Option("What to leave out: time, strain (each condition is one) or both.", "both")]
    starts: Annotated[int, Option("Local fits in each refit. None begins at the estimate.", 16, least=2)]
    seed: Seed


@_analysis(
    CrossValidationOptions,
    "Predict each time point or strain from the others, with the network and with no edges.",
    "--by strain",
)
def cross_validation(result: "Fit | LatentFit", **options: Unpack[CrossValidationOptions]) -> "Analysis":
    """Leave out each time point or strain in turn, fit the rest afresh, and predict what was left out.

    The same genes with no edges are treated alike. More than 12 times or strains are dealt into 12 folds.
    With activities, each gene lacks a time or strain of its own, and shuffled wiring is a second rival.
    Tables: `folds` (mean squared errors on the values left out) and `overall` (their means).
    """
    if getattr(result, "latent", ()) and "starts" in given(CrossValidationOptions, options):
        raise InputError("--starts has no effect here, since a fit with activities has no random starts.")
    return _ask(questions.cross_validation.cross_validation, result, **options)


class KineticsOptions(Running, total=False):
    """The options of `kinetics`."""

    starts: Annotated[int, Option("Local fits in each refit.", 8, least=2)]
    seed: Seed


@_analysis(KineticsOptions, "Find which kinetics predicts these data best, with a delay or without.")
def kinetics(result: "Fit", **options: Unpack[KineticsOptions]) -> "Analysis":
    """Compare sigmoid, log-sigmoid and the fit's own kinetics, each with no delay and with a learnt one.

    Series, or else time points, are left out in up to five folds and predicted from the rest.
    Tables: `models` (best first) and `folds`.
    """
    return _ask(questions.kinetics.compare_kinetics, result, **options)


class RandomNetworksOptions(Running, total=False):
    """The options of `random_networks`."""

    count: Annotated[int, Option("How many random networks to fit.", 100, least=1)]
    keep: Annotated[
        str,
        Option(
            '"edges" keeps the numbers of edges and of self-loops. '
            '"degrees" keeps each gene\'s self-loop and its numbers of regulators and targets.',
            "edges",
        ),
    ]
    starts: Annotated[int, Option("Local fits for each network.", 32, least=1)]
    seed: Seed


@_analysis(
    RandomNetworksOptions,
    "Test whether the network explains the data better than random ones.",
    "--keep degrees",
)
def random_networks(result: "Fit", **options: Unpack[RandomNetworksOptions]) -> "Analysis":
    """Does the network explain the data better than random networks on the same genes?

    Every network, the real one too, is fitted anew under `standard`, with the same noise levels, prior and
    search. None of these comes from the fit, which would favour its own network. The score is -2 log
    evidence, so lower is better, and p = (1 + random networks that score as well) / (1 + count).
    """
    return _ask(questions.random_networks.random_networks, result, **options)


class EdgeDeletionOptions(Running, total=False):
    """The options of `edge_deletion`."""

    starts: Annotated[int, Option("Random starts for each deletion, besides the fit's minima.", 8, least=0)]
    seed: Seed


@_analysis(EdgeDeletionOptions, "Delete each edge in turn, fit again, and rank the edges by the loss of fit.")
def edge_deletion(result: "Fit", **options: Unpack[EdgeDeletionOptions]) -> "Analysis":
    """Which edges does the fit need? Each is deleted in turn, and all else is fitted again.

    The loss is the rise in the `standard` objective, in units of chi-square, at the whole network's noise
    levels and prior. Two edges that can stand in for each other both have a small loss.
    """
    return _ask(questions.edge_deletion.edge_deletion, result, **options)


class CandidatesOptions(NetworkLayout, Running, total=False):
    """The options of `candidates`."""

    starts: Annotated[int, Option("Local fits for each network.", 48, least=1)]
    seed: Seed


@_analysis(
    CandidatesOptions,
    "Rank other networks and the fitted one on the same data, charging for extra edges.",
    "sparse.csv dense.csv",
    networks=Option("Edge lists, matrices, SIF or GraphML files.", typed=list[Path], metavar="NETWORK..."),
)
def candidates(result: "Fit", networks: Any, **options: Unpack[CandidatesOptions]) -> "Analysis":
    """Rank other networks and the fitted one on the same genes and values.

    Each is fitted anew under `standard`, and scored by -2 log evidence at common noise levels and prior. That
    charges for every parameter that the data must pin down. A gene that a network lacks is scored in it as a
    gene with no edges.

    Args:
        networks: Paths, data frames or `Network`s: one, a list, or a mapping from the names to show.
    """
    return _ask(questions.candidates.candidates, result, networks=networks, **options)


class NextExperimentOptions(Running, total=False):
    """The options of `next_experiment`."""

    exclude: Annotated[
        str | Iterable[str],
        Option(
            "Genes that cannot be deleted. Repeat the flag for several.", (), typed=list[str], metavar="GENE"
        ),
    ]
    times: Annotated[
        Iterable[float] | None,
        Option(
            "The times to choose from. By default, eight from 1/16 of the last measured time to twice it, "
            "or with activities the measured ones. Repeat the flag for several.",
            flag="--time",
            typed=list[float],
        ),
    ]
    samples: Annotated[int, Option("How many times each experiment samples.", 3, least=1)]


@_analysis(
    NextExperimentOptions,
    "Rank knockouts and sampling times by how much of the response they would explain.",
    "--exclude RAP1",
)
def next_experiment(result: "Fit | LatentFit", **options: Unpack[NextExperimentOptions]) -> "Analysis":
    """Rank experiments by the response that they would put to the test, and then by how they narrow edges.

    An experiment is one strain, either a new single knockout or one already measured, sampled at its best
    few times with as many replicates as before. `anchors` counts the edges that lack an anchor and would
    gain one, if the knockout is measured against the wild type, and `share_of_response` is what they carry.
    `narrowing` is the share by which the edges' root mean square standard deviation should fall. If no edge
    is undetermined, or there are no intervals, all count.

    With activities, the experiments are the new knockouts, each in the `condition` where it loses most.
    `share_of_response` is then all that the regulator carries, and there is no `narrowing`.
    """
    return _ask(questions.next_experiment.next_experiment, result, **options)


__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"analysis": ["Analysis"]})
__all__ = ["Analysis", *sorted(CATALOGUE)]
__dir__ = __all__.copy
