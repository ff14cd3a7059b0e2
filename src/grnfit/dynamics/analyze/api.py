"""`grnfit.analyze`: questions to ask of a result. Each returns an `Analysis`."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grnfit.dynamics.analyze.questions import candidates as ranking
from grnfit.dynamics.analyze.questions.cross_validation import cross_validation as _cross_validation
from grnfit.dynamics.analyze.questions.edge_deletion import edge_deletion as _edge_deletion
from grnfit.dynamics.analyze.questions.lcurve import lcurve as _lcurve
from grnfit.dynamics.analyze.questions.next_experiment import next_experiment as _next_experiment
from grnfit.dynamics.analyze.questions.profile import profile as _profile
from grnfit.dynamics.analyze.questions.random_networks import random_networks as _random_networks
from grnfit.dynamics.analyze.questions.recovery import recovery as _recovery
from grnfit.dynamics.analyze.questions.sensitivity import sensitivity as _sensitivity
from grnfit.dynamics.analyze.questions.starts import starts as _starts
from grnfit.dynamics.estimation.fit import Fit
from grnfit.errors import Faults, InputError
from grnfit.network import Network
from grnfit.old.analyses import analysis_folder, fit_identity, write_findings
from grnfit.old.findings import Findings
from grnfit.old.presented import Presented
from grnfit.reading.aliases import read_aliases
from grnfit.reading.matrices import Orientation
from grnfit.reading.naming import Naming
from grnfit.reading.networks import read_network
from grnfit.reading.tables.sources import path_of
from grnfit.tasks import Progress, running

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "Analysis",
    "candidates",
    "cross_validation",
    "edge_deletion",
    "lcurve",
    "next_experiment",
    "profile",
    "random_networks",
    "recovery",
    "sensitivity",
    "starts",
]


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Presented):
    """An answer about a fit. `save` takes the fit's folder, and writes to `analyses/KIND` in it."""

    of_fit: str = ""

    def _place(self, folder: Path) -> Path:
        return analysis_folder(folder, self.kind)

    def _write_tables(self, folder: Path) -> None:
        write_findings(self, self.of_fit, folder)

    def _write_report(self, folder: Path, figure: "Figure") -> None:
        """It has no page of its own: `grnfit report` adds it to that of its fit."""


def _public(question: Callable[..., Findings]) -> Callable[..., Analysis]:
    """Give a question `fit`'s `workers`, `executor`, `scheduler` and `progress` in place of its `runner`."""

    @wraps(question)
    def ask(
        result: Fit,
        *args: Any,
        workers: int | None = None,
        executor: Executor | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> Analysis:
        if result.method == "ridge":
            raise InputError(
                "The analyses refit the dynamic model, and this fit is a regression on steady states. "
                "Its intervals are in edges.csv. With knockouts or time courses, fit with --method joint."
            )
        if not result.converged:
            raise InputError(
                "This fit did not converge, so it cannot be analysed. Fit it with more --starts."
            )
        with running(workers, executor, progress, scheduler) as runner:
            return Analysis(
                **vars(question(result, *args, runner=runner, **options)), of_fit=fit_identity(result)
            )

    # So that `help` shows the arguments that a caller can give.
    own, common = signature(question).parameters, signature(ask, follow_wrapped=False).parameters
    shown = [common["result"], *(own[name] for name in list(own)[1:] if name != "runner")]
    shown += [option for option in common.values() if option.kind is option.KEYWORD_ONLY]
    vars(ask)["__signature__"] = Signature(shown, return_annotation=Analysis)
    return ask


cross_validation = _public(_cross_validation)
edge_deletion = _public(_edge_deletion)
lcurve = _public(_lcurve)
next_experiment = _public(_next_experiment)
profile = _public(_profile)
random_networks = _public(_random_networks)
recovery = _public(_recovery)
sensitivity = _public(_sensitivity)
starts = _public(_starts)


def candidates(
    result: Fit, networks: Any, *, orientation: Orientation | None = None, **options: Any
) -> Analysis:
    """Rank other networks and the fitted one on the same genes and values.

    Each is fitted anew under `standard`, and scored by -2 log evidence at common noise levels and prior. That
    charges for every parameter that the data must pin down. A gene that a network lacks is scored in it as a
    gene with no edges.

    Args:
        networks: Paths, data frames or `Network`s: one, a list, or a mapping from the names to show.
        orientation: What the first column holds, where a table's own headings do not say.
        **options: `starts` (local fits for each network, 48 by default), `seed`, and `fit`'s `workers`,
            `executor` and `progress`.
    """
    faults, read = Faults(), dict[str, Network]()
    naming = Naming(read_aliases(None), faults, result.problem.network)
    for name, source in _named(networks):
        if name in read or name == ranking.FITTED:
            faults.add(f"Two of the networks are called {name}. Give each once, under its own name.")
        with faults.collecting():
            given = read_network(source, orientation=orientation)
            genes = dict(zip(given.genes, naming.rename(given.genes, name), strict=True))
            read[name] = Network.from_edges(((genes[a], genes[b]) for a, b in given.edges), genes.values())
    faults.raise_if_any()
    return _public(ranking.candidates)(result, read, **options)


def _named(networks: Any) -> list[tuple[str, Any]]:
    if isinstance(networks, Mapping):
        return [(str(name), source) for name, source in networks.items()]
    is_one = path_of(networks) or hasattr(networks, "columns") or not isinstance(networks, Iterable)
    sources = enumerate([networks] if is_one else networks, 1)
    return [(str(path_of(source) or f"network {number}"), source) for number, source in sources]
