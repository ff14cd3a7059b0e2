"""The options of `grnfit.loops`."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from grnfit.options import Option
from grnfit.reading.options import INPUT, ExpressionLayout, NetworkLayout, ScaleOption, Table
from grnfit.tasks.options import Running, Seed

EXAMPLE = "feed-forward"
COMPLETE, NULL_PAIRS, REFITS, STARTS = 0.75, 9999, 999, 32
_model, _fit, _test = (partial(Option, panel=panel) for panel in ("Model", "Fit", "Test"))
_Complete = Annotated[float, _test("The share of the time points at which a gene needs a value.", COMPLETE)]


class LoopOptions(ExpressionLayout, Running, total=False):
    """The options that the fit, the tests and the scan share."""

    scale: ScaleOption
    pseudocount: Annotated[
        float | None,
        Option("Added to linear values or counts before their logarithm.", shown="5 for counts", panel=INPUT),
    ]
    types: Annotated[
        str | Iterable[str] | None,
        _model(
            "The loop types to try: C1 to C4, I1 to I4, coherent or incoherent. Their signs are "
            "associations with the regulators' mRNA.",
            shown="all, or C1 for the paper's procedures",
            flag="--type",
            typed=list[str],
        ),
    ]
    gate: Annotated[str, _model("How X and Y combine at Z: 'and' or 'or'.", "and", metavar="and|or")]
    exponent: Annotated[float, _model("Of the Hill functions.", 2.0)]
    seed: Seed


class LoopFitOptions(LoopOptions, total=False):
    """The options of one loop's fit."""

    paper: Annotated[bool, _fit("Cao and Zhao's exact settings, to reproduce them.", False)]
    delta_se: Annotated[
        bool,
        _fit("Also give the delta method's errors, as --paper does. Few times mislead them.", False),
    ]
    contour: Annotated[
        str | Sequence[str],
        _fit("Two parameters to map the error over.", "alpha_y,beta_y", typed=str, metavar="A,B"),
    ]
    smoothing: Annotated[
        float | None,
        _fit(
            "How closely the splines obey the equations, in the data's unit of time.",
            shown="chosen",
            flag="--lambda",
        ),
    ]
    knots: Annotated[int | None, _fit("Equally spaced, per course.", shown="refined")]
    starts: Annotated[int, _fit("For each type.", STARTS)]


class TestOptions(LoopOptions, total=False):
    """The options of one loop's tests."""

    noise: Annotated[
        float | None, _test("The standard deviation of one value, in log2 units.", shown="from replicates")
    ]
    refits: Annotated[int, _test("Of each bootstrap.", REFITS)]
    null_pairs: Annotated[int, _test("Random pairs of regulators to rank the loop against.", NULL_PAIRS)]
    complete: _Complete
    paper_bootstrap: Annotated[
        bool, _test("Add Cao and Zhao's test, to reproduce them. It is circular, and passes any loop.", False)
    ]


class ScanOptions(NetworkLayout, LoopOptions, total=False):
    """The options of a network's scan."""

    signs: Annotated[
        Table,
        Option(
            "Known signs: columns regulator, target and sign. A loop tries only the types that they allow.",
            typed=Path,
            panel=INPUT,
        ),
    ]
    fdr: Annotated[float, _test("The false discovery rate: the largest q-value of a discovery.", 0.1)]
    null_pairs: Annotated[
        int | None,
        _test(
            "Random pairs of regulators to rank each loop against.", shown="loops / fdr, from 999 to 99,999"
        ),
    ]
    complete: _Complete
