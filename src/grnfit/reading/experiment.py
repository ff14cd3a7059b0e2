"""A network with a whole experiment's data. Each table is read, checked, and given the network's names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.experiment import Expression
from grnfit.experiment.corrections import corrected
from grnfit.experiment.study import OtherNames
from grnfit.network import Network
from grnfit.options import given, only, takes
from grnfit.reading.aliases import read_aliases
from grnfit.reading.edges import Edges
from grnfit.reading.expression.merge import Sources, each_source, joined, time_courses
from grnfit.reading.expression.scales import with_signed_scale
from grnfit.reading.expression.states import read_knockouts, read_steady_states
from grnfit.reading.headings import with_columns
from grnfit.reading.jobs import Job, reading_for
from grnfit.reading.matching import lookalikes
from grnfit.reading.names import namesakes
from grnfit.reading.naming import Naming, recogniser
from grnfit.reading.networks import read_edges
from grnfit.reading.options import ExperimentInputs, ExpressionInputs, GenomeInputs, StudyInputs
from grnfit.reading.provenance import files_among
from grnfit.reading.signs import asked_signs, signs_of
from grnfit.reading.tables import Source

_TABLES = ("steady_states", "knockouts", "signs", "degradation", "parameters", "samples", "names")


@dataclass(frozen=True, eq=False)
class Experiment:
    network: Network
    expression: Expression  # every gene; those of the network in its spelling
    files: tuple[Path, ...]
    signs: Mapping[tuple[str, str], int] = field(default_factory=dict)  # of the edges, where known
    other_names: OtherNames = ()  # of the network's genes


@takes(ExperimentInputs)
@with_columns
def read_experiment(
    network: "Source | Network", expression: "Sources | Expression", **options: Unpack[ExperimentInputs]
) -> Experiment:
    faults = Faults()
    if expression is None:
        faults.add("Give --expression as well as the network.")
    graph, _, data, _ = read_named(network, expression, only(StudyInputs, options), faults)
    faults.raise_if_any()
    assert data
    return Experiment(graph, data, input_files(network, expression, options))


@takes(GenomeInputs)
@with_columns
def read_genome(
    network: "Source | Network", expression: "Sources | Expression | None", **options: Unpack[GenomeInputs]
) -> Experiment:
    """With the network's own column of signs, which `signs` overrides. Samples need no times."""
    faults, inputs = Faults(), only(StudyInputs, options)
    if expression is None and options["steady_states"] is None and options["knockouts"] is None:
        faults.add("Give --expression, --steady-states or --knockouts as well as the network.")
    graph, naming, data, listed = read_named(network, expression, inputs, faults, separately=True)
    signs = {}
    with faults.collecting():
        signs = signs_of(listed, graph, naming, asked=False)
        if options["signs"] is not None:
            signs |= asked_signs(options["signs"], listed, graph, naming)
    if data:
        in_network, has_row = set(graph.genes), set(data.genes)
        rowless = [gene for gene in graph.genes if gene not in has_row]
        if alike := lookalikes(rowless, (gene for gene in data.genes if gene not in in_network)):
            pairs = listing(f"{gene} and {other}" for gene, other in alike.items())
            notices.warning(
                f"These names of the network and the data were taken as different genes: {pairs}."
            )
    faults.raise_if_any()
    assert data
    files = input_files(network, expression, options)
    return Experiment(graph, data, files, signs, naming.other_names(graph.genes))


def read_named(
    network: "Source | Network",
    expression: "Sources | Expression | None",
    options: StudyInputs,
    faults: Faults,
    separately: bool = False,
) -> tuple[Network, Naming, Expression | None, Edges]:
    """The data are None where a table of them is unreadable. Without a network or names, this raises.

    A job that takes samples `separately` needs no times for them.
    """
    listed = aliases = courses = job = None
    with faults.collecting():
        listed = read_edges(network, options["orientation"])
    with faults.collecting():
        aliases = read_aliases(options["names"])
    if listed and aliases:
        every = (gene for one in (listed, *listed.others) for gene in one.genes)
        job = Job(tuple(listed.genes), recogniser(aliases, every), needs_times=not separately)
    if expression is not None:
        with faults.collecting(), reading_for(job):
            courses = time_courses(expression, only(ExpressionInputs, options), faults)
            courses = corrected(with_signed_scale(courses, options["scale"]), separately)
    elif idle := given(ExpressionInputs, {**options, "names": None, "scale": None, "column": None}).values():
        faults.add(f"These options describe --expression, so add that or leave out: {listing(idle)}.")
    if listed is None or aliases is None:
        raise InputError(*faults.found)

    if courses and listed.others:
        listed = listed.fitting(recogniser(aliases, courses.genes))
    apart = namesakes(courses.genes) if courses else set()
    graph = network if isinstance(network, Network) else listed.network
    naming = Naming(aliases, faults, graph, apart)
    graph = naming.network(graph)
    parts = [] if expression is None else [courses and naming.expression(courses)]
    scale = courses.scale if courses and not courses.scale.relative else options["scale"]
    states = (options.get("steady_states"), read_steady_states), (options.get("knockouts"), read_knockouts)
    for source, reader in states:
        if source is not None:
            parts.append(None)
            with faults.collecting(), reading_for(job):
                parts[-1] = reader(source, naming, scale)
    return graph, naming, joined(list(filter(None, parts))) if parts and all(parts) else None, listed


def input_files(network: object, expression: object, options: Mapping[str, object]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(files_among(network, *each_source(expression), *map(options.get, _TABLES))))
