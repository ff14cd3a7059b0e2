"""Fit models of gene regulatory networks to expression data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grnfit.api import analyze as analyze
    from grnfit.api import loops as loops
    from grnfit.api import sem as sem
    from grnfit.api.checking import check as check
    from grnfit.api.checking import write_samples as write_samples
    from grnfit.api.export import export as export
    from grnfit.api.fitting import fit as fit
    from grnfit.api.hierarchy import levels as levels
    from grnfit.api.prep import prep as prep
    from grnfit.api.reporting import write_report as write_report
    from grnfit.api.result import Result as Result
    from grnfit.api.result import load as load
    from grnfit.errors import FitError as FitError
    from grnfit.errors import InputError as InputError
    from grnfit.expression import Condition as Condition
    from grnfit.expression import Expression as Expression
    from grnfit.io.expression import read_expression as read_expression
    from grnfit.io.networks import read_network as read_network
    from grnfit.io.rates import read_degradation as read_degradation
    from grnfit.model import Parameter as Parameter
    from grnfit.network import Network as Network

# Each name is imported when it is first used, so that `grnfit --help` loads no numerical library.
_HOMES = {
    "Condition": "expression",
    "Expression": "expression",
    "FitError": "errors",
    "InputError": "errors",
    "Network": "network",
    "Parameter": "model",
    "Result": "api.result",
    "check": "api.checking",
    "export": "api.export",
    "fit": "api.fitting",
    "levels": "api.hierarchy",
    "load": "api.result",
    "prep": "api.prep",
    "read_degradation": "io.rates",
    "read_expression": "io.expression",
    "read_network": "io.networks",
    "write_report": "api.reporting",
    "write_samples": "api.checking",
}
__all__ = ["analyze", "loops", "sem", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("grnfit")
    if name == "analyze":
        return import_module("grnfit.api.analyze")
    if name in ("loops", "sem"):
        return import_module(f"grnfit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'grnfit' has no attribute '{name}'")
    return getattr(import_module(f"grnfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
