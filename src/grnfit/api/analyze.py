"""`grnfit.analyze`: questions to ask of a result. Each returns an `Analysis`."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import wraps
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grnfit.analysis.findings import Findings
from grnfit.analysis.questions import candidates as ranking
from grnfit.errors import Faults, InputError
from grnfit.estimation.fit import Fit
from grnfit.io.aliases import read_aliases
from grnfit.io.analyses import analysis_folder, fit_identity, write_findings
from grnfit.io.matrices import Orientation
from grnfit.io.naming import Naming
from grnfit.io.networks import read_network
from grnfit.io.output import new_folder
from grnfit.io.tables.sources import path_of
from grnfit.network import Network
from grnfit.tasks import Progress, running

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Findings):
    """A summary in words, tables (`table` is the main one) and a figure."""

    of_fit: str = ""

    def plot(self) -> "Figure":
        from grnfit.report.analyses import findings_figure

        return findings_figure(self)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """Write it to `analyses/KIND` in a result folder, and return that place."""
        from grnfit.report.style import save_figure

        place = analysis_folder(Path(folder), self.kind)
        with new_folder(place, overwrite) as staging:
            write_findings(self, self.of_fit, staging)
            save_figure(self.plot(), staging / "figure.png")
        return place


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
        if not result.converged:
            raise InputError(
                "This fit did not converge, so it cannot be analysed. Fit it with more --starts."
            )
        with running(workers, executor, progress, scheduler) as runner:
            return Analysis(
                **vars(question(result, *args, runner=runner, **options)), of_fit=fit_identity(result)
            )

    return ask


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
            given = source if isinstance(source, Network) else read_network(source, orientation=orientation)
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


def __getattr__(name: str) -> Callable[..., Analysis]:
    if name.startswith("_"):
        raise AttributeError(name)
    return _public(getattr(import_module(f"grnfit.analysis.questions.{name}"), name))
