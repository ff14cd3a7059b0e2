"""The options of `fit`, `check` and `simulate`."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated

from grnfit.errors import InputError
from grnfit.inference.methods import RIDGE, Method
from grnfit.inference.objectives import Loss, Objective
from grnfit.model.deletion import Deletion
from grnfit.model.kinetics import Kinetics
from grnfit.options import Option, only
from grnfit.reading.options import FitInputs
from grnfit.tasks.options import RUNNING, Running, Seed

_model = partial(Option, panel="Model")
_USUAL_FOLD = 4


class CheckOptions(FitInputs, total=False):
    """The options of `check`."""

    kinetics: Annotated[
        str | None, _model("How regulators set production.", choices=Kinetics, shown="sigmoid")
    ]


class FitOptions(CheckOptions, Running, total=False):
    """The options of `fit`."""

    method: Annotated[
        str | None,
        _model("How to fit.", choices=Method, shown="joint; ridge for steady states alone with no knockouts"),
    ]
    objective: Annotated[
        str | None, _model("What is minimised.", choices=Objective, shown="standard; grnmap for a workbook")
    ]
    alpha: Annotated[
        float | str | None,
        _model("The penalty: a number, auto (from the data) or lcurve (the L-curve's corner).", typed=str),
    ]
    exponent: Annotated[float | None, _model("Of Hill kinetics.", shown="2")]
    delay: Annotated[
        float | str | None,
        _model(
            "How long a regulator's protein lags behind its mRNA, in the data's unit of time, or auto.",
            typed=str,
            metavar="auto|NUMBER",
            shown="none",
        ),
    ]
    smoothing: Annotated[
        float | None,
        _model("Profiling's weight on the equations, in units of time.", flag="--lambda", shown="chosen"),
    ]
    knots: Annotated[int | None, _model("Profiling's even knots in a series.", least=2, shown="refined")]
    delta_se: Annotated[
        bool, _model("Add profiling's delta-method errors, which are too small with few times.", False)
    ]
    loss: Annotated[str, _model("How a miss counts.", "squared", choices=Loss)]
    deletion: Annotated[
        str | None,
        _model(
            "Whether the mutants were grown without their gene, or lose it at time 0. Estimates under the "
            "objectives paper and grnmap always take it as sudden, as those works do.",
            choices=Deletion,
            shown="settled",
        ),
    ]
    trust_mrna: Annotated[bool, _model("Every regulator's mRNA stands for its activity.", False)]
    intercept: Annotated[bool, _model("A constant production, in linear kinetics.", True)]
    compare: Annotated[bool, _model("Set the joint fit beside a hierarchical one.", False)]
    forward: Annotated[
        bool | None,
        _model(
            "Fit nothing, and simulate the given values, or those that an output workbook stores.",
            flag="--forward/--estimate",
            shown="as a workbook's estimate_params says",
        ),
    ]
    starts: Annotated[
        int | None, Option("Local fits to run. The first begins at the given values.", least=1, panel=RUNNING)
    ]
    seed: Seed
    uncertainty: Annotated[
        bool,
        Option(
            "Intervals and verdicts are found unless turned off.",
            True,
            flag="--no-intervals",
            parse=operator.not_,
        ),
    ]


def fit_inputs(options: FitOptions) -> FitInputs:
    """What `gather` takes, with `--regulators mrna` where another option implies it."""
    from grnfit.reading.latent import refuse_activities

    inputs, objective = only(FitInputs, options), options["objective"]
    implying = {
        "--trust-mrna": options["trust_mrna"],
        f"--objective {objective}": objective and not Objective.named(objective).likelihood,
        "--forward": options["forward"],
        f"--method {RIDGE}": options["method"] is RIDGE,
    }
    for flag in filter(implying.get, implying):
        refuse_activities(inputs, f"{flag} uses the regulators' mRNA")
        inputs["regulators"] = "mrna"
    return inputs


def _folds(texts: list[str]) -> dict[str, float]:
    folds: dict[str, float] = {}
    for text in texts:
        gene, _, number = text.rpartition("=")
        try:
            gene, fold = (gene, float(number)) if gene else (text, _USUAL_FOLD)
        except ValueError:
            raise InputError(f"--overexpress takes GENE or GENE=FOLD, such as RAP1=4, not {text}.") from None
        if folds.setdefault(gene, fold) != fold:
            raise InputError(f"{gene} is given two different levels. Keep one.")
    return folds


class SimulateOptions(Running, total=False):
    """The options of `simulate`."""

    overexpress: Annotated[
        Mapping[str, float] | None,
        Option(
            f"Hold genes at so many times their reference level ({_USUAL_FOLD}, if the command gives none).",
            typed=list[str],
            metavar="GENE[=FOLD]",
            parse=_folds,
        ),
    ]
    each_knockout: Annotated[bool, Option("Also delete every gene in turn.", False)]
    steady_state: Annotated[
        bool, Option("Give where each gene settles, as time inf. It is empty if it never does.", False)
    ]
    times: Annotated[Sequence[float] | None, Option("The times to give.", flag="--time", typed=list[float])]
    condition: Annotated[
        str | None,
        Option("The series whose starting levels and stimulus apply.", shown="the first wild type"),
    ]
    deletion: Annotated[
        str | None,
        Option(
            "Whether the strain is grown with the change, or it is made at time 0.",
            choices=Deletion,
            shown="as in the fit",
        ),
    ]
