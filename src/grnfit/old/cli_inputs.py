"""The input of a study, declared once for every command that reads one."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

from grnfit.errors import InputError
from grnfit.old import options


@dataclass(frozen=True)
class Inputs:
    """Each field is an option. Most reach `read_study` as the argument of the same name."""

    workbook: options.Workbook = None
    network: options.NetworkFile = None
    expression: options.ExpressionFiles = None
    steady_states: options.SteadyStates = None
    knockouts: options.Knockouts = None
    stimulus: options.Stimulus = None
    stimulated: options.Stimulated = None
    signs: options.SignsFile = None
    given: options.Given = None
    degradation: options.DegradationFile = None
    parameters: options.ParameterFile = None
    samples: options.SampleSheet = None
    names: options.NamesFile = None
    scale: options.Scale = None
    deleted: options.Deleted = None
    baseline: options.Baseline = None
    layer: options.Layer = None
    orientation: options.Orientation = None
    series_are_replicates: options.SeriesAreReplicates = False
    example: options.Example = None

    @property
    def has_data(self) -> bool:
        return bool(self.expression or self.steady_states or self.knockouts)

    @property
    def files(self) -> list[Path]:
        return [
            given for given in (*vars(self).values(), *(self.expression or ())) if isinstance(given, Path)
        ]

    def arguments(self) -> dict[str, Any]:
        """As the library's functions take them."""
        given = {
            **vars(self),
            "deleted": options.deletions(self.deleted),
            "expression": self.expression or None,
            "stimulated": self.stimulated or None,
            "given": self.given or None,
        }
        del given["example"]
        given["network"] = given.pop("workbook") or self.network
        return given


def with_inputs(
    command: Callable[..., None], argument: Any = options.Workbook, called: str = "a GRNmap workbook"
) -> Callable[..., None]:
    """Give a command the options of `Inputs`, which it receives together as its argument `inputs`.

    `argument` and `called` describe the path that may stand in place of the tables.
    """
    shared = dict(inspect.signature(Inputs).parameters)
    shared["workbook"] = shared["workbook"].replace(annotation=argument)
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "inputs"]

    @wraps(command)
    def run(**values: Any) -> None:
        command(inputs=_with_example(Inputs(**{name: values.pop(name) for name in shared}), called), **values)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*shared.values(), *own)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _with_example(inputs: Inputs, called: str) -> Inputs:
    from grnfit.example_files import example_credit, example_files

    if sum(map(bool, (inputs.workbook, inputs.example, inputs.network or inputs.has_data))) != 1:
        raise InputError(f"Give one of: {called}; --network with --expression; or --example.")
    if not inputs.example:
        return inputs
    files = example_files(inputs.example, needing="expression")
    print(example_credit(inputs.example), end="", file=sys.stderr)
    degradation = inputs.degradation or files.get("degradation")
    return replace(
        inputs, network=files["network"], expression=[files["expression"]], degradation=degradation
    )
