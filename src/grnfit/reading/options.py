"""The options that name the user's tables and say how to read them."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from grnfit.errors import InputError
from grnfit.expression.scales import Scale
from grnfit.options import Option, Variant

Deletions: TypeAlias = Mapping[Any, str | Iterable[str]]  # keyed by a file, or by a condition's name
Genes: TypeAlias = str | Iterable[str] | None
Table: TypeAlias = Any  # a path, a data frame, or what its own reader returns
Orientation = Literal["rows-are-targets", "rows-are-regulators"]

INPUT = "Input"
_input = partial(Option, panel=INPUT)
_table = partial(_input, typed=Path)
_genes = partial(_input, typed=list[str], metavar="GENE")


def _deletions(pairs: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in pairs:
        place, _, gene = pair.partition("=")
        if not place or not gene:
            raise InputError(f"--deleted takes FILE=GENE, such as dcin5.csv=CIN5, not {pair}.")
        found.setdefault(place, []).append(gene)
    return found


class ColumnOption(TypedDict, total=False):
    """The option that gives roles to columns."""

    column: Annotated[
        Mapping[str, str | Iterable[str]] | str | Iterable[str] | None,
        _input(
            "What a column holds, where its heading is not known, as in time=minute. Once per column.",
            typed=list[str],
            metavar="ROLE=HEADING",
        ),
    ]


class NetworkLayout(ColumnOption, total=False):
    """Options that say how to read a network."""

    orientation: Annotated[
        Orientation | None, _input("Of a matrix: rows-are-targets or rows-are-regulators.", typed=str)
    ]


NamesOption = Annotated[Table, _table("The gene that each alias or probe stands for.")]


class ExpressionLayout(ColumnOption, total=False):
    """Options that say how to read expression data."""

    samples: Annotated[Table, _table("Each sample's condition and time. `grnfit check` writes a template.")]
    names: NamesOption
    deleted: Annotated[
        Deletions | None,
        _input(
            "The gene deleted in a table or condition.",
            typed=list[str],
            metavar="FILE=GENE",
            parse=_deletions,
        ),
    ]
    layer: Annotated[
        str | None, _input("Of an AnnData, in place of X: a layer, or raw. Of STAR's counts: the strand.")
    ]
    time_unit: Annotated[
        str | None,
        _input(
            "Of the times: seconds, minutes, hours or days. Times that state another are converted.",
            metavar="UNIT",
        ),
    ]
    series_are_replicates: Annotated[
        bool, _input("Where a time column starts over, a replicate begins.", False)
    ]


ScaleOption = Annotated[str | None, _input("What the values are.", choices=Scale, shown="log2-ratio")]
BaselineOption = Annotated[
    str | None, _input("Whose time 0 a mutant's ratios are against: own or wild-type.", shown="own")
]


class ExpressionInputs(ExpressionLayout, total=False):
    """Options for expression data with no network."""

    scale: ScaleOption
    baseline: BaselineOption
    control: Annotated[
        str | None, _input("The condition that the others are compared with.", metavar="CONDITION")
    ]


class MatrixInputs(NetworkLayout, total=False):
    """Options for a network with samples or cells that have no design."""

    scale: ScaleOption
    layer: Annotated[str | None, _input("Of an AnnData, in place of X: a layer, or raw.")]
    names: NamesOption


class GenomeInputs(NetworkLayout, ExpressionInputs, total=False):
    """Options for a network with its signs, and every kind of sample."""

    steady_states: Annotated[Table, _table("A row per sample and a column per gene.")]
    knockouts: Annotated[Table, _table("Steady states with a column 'deleted'.")]
    signs: Annotated[Table, _table("Known signs: columns regulator, target and sign.")]


class StudyInputs(GenomeInputs, total=False):
    """Options for all the input of a fit."""

    stimulus: Annotated[
        str | tuple[float, float | None] | None,
        _input("When a perturbation acts on each time course.", typed=str, metavar="START:END"),
    ]
    stimulated: Annotated[
        Genes, _genes("A gene that the stimulus acts on. Give it once per gene.", shown="searched for")
    ]
    given: Annotated[
        Genes, _genes("A regulator to take as measured, smoothed, with no equation. Give it once per gene.")
    ]
    trust: Annotated[Genes, _genes("This regulator's mRNA stands for its activity. Give it once per gene.")]
    degradation: Annotated[Table, _table("Columns gene and degradation, or half_life.")]
    parameters: Annotated[Table, _table("Parameters to hold, bound or start from.")]


class RegulatorRule(Variant, noun="choice of --regulators"):
    """A rule for which regulators act through an unmeasured activity, and not through their mRNA."""

    always = never = False


class WhereReadable(RegulatorRule, name="auto"):
    """The rule that gives an activity to each regulator whose targets can show it."""


class AllByActivity(RegulatorRule, name="activity"):
    """The rule that gives an activity to every regulator that is not trusted or given."""

    always = True


class AllByMrna(RegulatorRule, name="mrna"):
    """The rule that gives no regulator an activity."""

    never = True


class FitInputs(StudyInputs, total=False):
    """Options for the input of a fit in which regulators may act through activities."""

    regulators: Annotated[
        str,
        Option(
            "What drives the targets: an unmeasured activity, or the regulator's mRNA. With auto, a "
            "regulator has an activity if it has five measured targets, and their signs or its mutant.",
            "auto",
            choices=RegulatorRule,
            panel="Model",
        ),
    ]
    prior: Annotated[Table, _table("More signed targets, by which the network's regulators are read.")]
    half_life: Annotated[
        float | None, _input("Of the typical mRNA, in the data's unit of time.", metavar="TIME")
    ]
