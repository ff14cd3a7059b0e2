"""What every entry of the catalogue does. It loads no numerical library until a question is asked."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from grnfit.errors import InputError
from grnfit.options import Function, Option, declared, only, takes
from grnfit.tasks import running
from grnfit.tasks.options import Running

if TYPE_CHECKING:
    from grnfit.dynamics.analyze.analysis import Analysis


class Offer(NamedTuple):
    """A public function, and what its command needs."""

    function: Callable[..., "Analysis"]
    options: type
    help: str
    example: str  # what follows the fit's folder
    arguments: Mapping[str, Option]  # the positional ones after the fit


OFFERED: dict[str, Offer] = {}


def offered(group: type, help: str, example: str = "", **arguments: Option) -> Callable[[Function], Function]:
    """As `takes`, and the function also becomes a command."""

    def decorate(function: Function) -> Function:
        function = takes(group)(function)
        OFFERED[function.__name__] = Offer(function, group, help, example, arguments)
        return function

    return decorate


def ask(question: Callable[..., "Analysis"], result: object, **options: Any) -> "Analysis":
    """The question gets a `runner` in place of the options that make one."""
    from grnfit.inference.fit import Fit

    if not isinstance(result, Fit):
        raise InputError(
            "The analyses refit the dynamic model, and this fit is a regression on steady states. "
            "Its intervals are in edges.csv. With knockouts or time courses, fit with --method joint."
        )
    if not result.converged:
        raise InputError("This fit did not converge, so it cannot be analysed. Fit it with more --starts.")
    own = {name: value for name, value in options.items() if name not in declared(Running)}
    with running(**only(Running, options)) as runner:
        return question(result, runner=runner, **own)
