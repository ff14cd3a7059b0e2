"""A network with a whole experiment's data. Each table is read, checked, and given the network's names."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, TypeAlias

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Expression
from grnfit.expression.corrections import corrected
from grnfit.expression.study import Study
from grnfit.network import Network
from grnfit.options import given, only
from grnfit.reading.expression.datasets import each_source
from grnfit.reading.expression.merge import Sources, joined, time_courses, with_signed_scale
from grnfit.reading.expression.references import in_named_groups, require_comparison, with_references
from grnfit.reading.expression.states import read_knockouts, read_steady_states
from grnfit.reading.headings import requesting
from grnfit.reading.names import lookalikes, namesakes
from grnfit.reading.naming import Aliases, NameResolver, read_aliases, recogniser
from grnfit.reading.networks import Signs, asked_signs, read_edges, read_prior, regulons_in, signs_of
from grnfit.reading.options import ExpressionInputs, GenomeInputs
from grnfit.reading.tables import Request, Source, path_of
from grnfit.writing.manifest import checksum

Reader: TypeAlias = Callable[[Request], Expression]  # of data that need no design and no correction
_TABLES = ("steady_states", "knockouts", "signs", "prior", "degradation", "parameters", "samples", "names")


def files_among(*sources: object) -> tuple[Path, ...]:
    return tuple(filter(None, map(path_of, sources)))


def provenance(files: tuple[Path, ...], seed: int) -> dict[str, float | str]:
    """The facts that let a run be repeated."""
    inputs = "; ".join(f"{path.name} (SHA-256 {checksum(path)})" for path in files)
    return {"seed": int(seed), "version": version("grnfit"), "inputs": inputs}


class PartialExperiment(NamedTuple):
    """The parts of an experiment that could be read, so that later checks can add their faults."""

    network: Network
    naming: NameResolver
    expression: Expression | None  # None where a table is unreadable
    signs: Signs  # the network's own, and over them the `asked`
    asked: Signs  # those of --signs
    prior: Signs  # those of --prior, for the network's regulators


def read_experiment(
    network: "Source | Network",
    expression: "Sources | Expression | Reader | None",
    options: GenomeInputs,
    genome: bool = False,
) -> Study:
    """For a `genome`, samples need no times, and the network's own signs count unless `signs` has others."""
    return read_with_aliases(network, expression, options, genome)[0]


def read_with_aliases(
    network: "Source | Network",
    expression: "Sources | Expression | Reader | None",
    options: GenomeInputs,
    genome: bool,
) -> tuple[Study, Aliases]:
    faults = Faults()
    with requesting(options["column"]) as request:
        parts = read_parts(network, expression, options, request, faults, genome, own_signs=genome)
        graph, naming, data = parts.network, parts.naming, parts.expression
        if data and genome:
            note_lookalikes(graph, data)
        faults.raise_if_any()
    assert data
    if genome and not callable(expression):
        require_comparison(data)
    files, other_names = input_files(network, expression, options), naming.other_names(graph.genes)
    study = Study(graph, data, files=files, signs=parts.signs, other_names=other_names)
    return replace(study, common_names=naming.common_names(graph.genes)), naming.aliases


def note_lookalikes(network: Network, data: Expression) -> None:
    """Among a database's names, some are alike by chance, so they are no fault."""
    in_network, has_row = set(network.genes), set(data.genes)
    rowless = [gene for gene in network.genes if gene not in has_row]
    if alike := lookalikes(rowless, (gene for gene in data.genes if gene not in in_network)):
        pairs = listing(f"{gene} and {other}" for gene, other in alike.items())
        notices.warning(f"These names of the network and the data were taken as different genes: {pairs}.")


def read_parts(
    network: "Source | Network",
    expression: "Sources | Expression | Reader | None",
    options: GenomeInputs,
    request: Request,
    faults: Faults,
    genome: bool = False,
    own_signs: bool = True,
    prior: "Source | None" = None,
) -> PartialExperiment:
    """Faults are added to `faults`, and raised only if the network or the names are unreadable."""
    states = (options.get("steady_states"), read_steady_states), (options.get("knockouts"), read_knockouts)
    if expression is None and all(source is None for source, _ in states):
        others = ", --steady-states or --knockouts" if "knockouts" in options else ""
        faults.add(f"Give --expression{others} as well as the network.")
    listed = aliases = courses = None
    with faults.collecting():
        listed = read_edges(network, options.get("orientation"), request, data_follow=True)
    with faults.collecting():
        aliases = read_aliases(options["names"], request)
    if genome and not (listed and aliases):  # a genome is read by its network's names
        raise InputError(*faults.found)
    if listed and aliases:
        every = (gene for one in (listed, *listed.others) for gene in one.genes)
        knows = recogniser(aliases, every)
        request = replace(request, genes=tuple(listed.genes), knows=knows, needs_times=not genome)
    if callable(expression):
        with faults.collecting():
            courses = expression(request)
    elif expression is not None:
        with faults.collecting():
            courses = time_courses(expression, only(ExpressionInputs, options), request, faults)
            courses = corrected(with_references(with_signed_scale(courses, options["scale"]), genome), genome)
    elif idle := given(ExpressionInputs, {**options, "names": None, "scale": None, "column": None}).values():
        faults.add(f"These options describe --expression, so add that or leave out: {listing(idle)}.")
    if listed is None or aliases is None:
        raise InputError(*faults.found)

    if courses and listed.others:
        listed = listed.fitting(recogniser(aliases, courses.genes))
    listed.refuse_lists(rows := courses.genes if courses else (), faults)
    apart = namesakes(courses.genes) if courses else set()
    graph = network if isinstance(network, Network) else listed.network
    naming = NameResolver(aliases, faults, graph, apart)
    graph = naming.network(graph)
    more: Signs = {}
    if prior is not None:
        with faults.collecting():
            database = read_prior(prior, options.get("orientation"), request)
            database = database.fitting(recogniser(aliases, courses.genes) if courses else naming.knows)
            database.refuse_lists(rows, faults)
            regulons = regulons_in(database, graph, naming)
            naming = NameResolver(aliases, faults, regulons, apart)  # the data's rows take its names too
            if not (more := signs_of(database, naming.network(regulons), naming, asked=False)):
                faults.add(
                    f"{database.name}, which is --prior, has no signed target of the network's regulators "
                    f"({listing(dict.fromkeys(by for by, _ in graph.edges), 3)}). Map its names with "
                    "--names, or leave it out."
                )
    parts = [] if expression is None else [courses and naming.expression(courses)]
    scale = courses.scale if courses and not courses.scale.relative else options["scale"]
    for source, reader in states:
        if source is not None:
            parts.append(None)
            with faults.collecting():
                parts[-1] = part = reader(source, naming, scale, request)
                if genome and reader is read_steady_states:
                    groups, _ = in_named_groups(part.conditions, part.genes, None)
                    parts[-1] = with_references(replace(part, conditions=groups), genome)
    signs: Signs = {}
    asked: Signs = {}
    with faults.collecting():
        if options.get("signs") is not None:
            asked = asked_signs(options["signs"], listed, graph, naming, request)
        if own_signs and not listed.came_from(options.get("signs")):
            signs = signs_of(listed, graph, naming, asked=False)
    data = joined(list(filter(None, parts))) if parts and all(parts) else None
    return PartialExperiment(graph, naming, data, signs | asked, asked, more)


def input_files(network: object, expression: object, options: Mapping[str, object]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(files_among(network, *each_source(expression), *map(options.get, _TABLES))))
