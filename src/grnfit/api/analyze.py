"""`grnfit.analyze`: questions to ask of a result. Each returns an `Analysis`."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import wraps
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grnfit.analysis.findings import Findings
from grnfit.errors import InputError
from grnfit.estimation.fit import Fit
from grnfit.io.analyses import analysis_folder, fit_identity, write_findings
from grnfit.io.output import new_folder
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
    """Give a question `fit`'s arguments `workers`, `executor` and `progress` in place of its `runner`."""

    @wraps(question)
    def ask(
        result: Fit,
        *args: Any,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> Analysis:
        if not result.converged:
            raise InputError(
                "This fit did not converge, so it cannot be analysed. Fit it with more --starts."
            )
        with running(workers, executor, progress) as runner:
            return Analysis(
                **vars(question(result, *args, runner=runner, **options)), of_fit=fit_identity(result)
            )

    return ask


def __getattr__(name: str) -> Callable[..., Analysis]:
    if name.startswith("_"):
        raise AttributeError(name)
    return _public(getattr(import_module(f"grnfit.analysis.questions.{name}"), name))
