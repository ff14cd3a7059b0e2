"""A `Study`: an experiment cut to its network, with what else the user knows of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.experiment import Expression
from grnfit.experiment.normalisation import at_equal_depth
from grnfit.experiment.study import Study
from grnfit.network import Network
from grnfit.options import takes
from grnfit.reading.experiment import input_files, read_parts
from grnfit.reading.expression import Sources
from grnfit.reading.headings import requesting
from grnfit.reading.matching import check_deletions, check_given, cut_to, named_genes, usable_network
from grnfit.reading.options import StudyInputs, Table
from grnfit.reading.parameters import named_settings, read_settings, settings_in_use
from grnfit.reading.rates import fixed_rates, network_rates, read_rates
from grnfit.reading.signs import as_bounds
from grnfit.reading.stimulus import read_window, with_treatments
from grnfit.reading.tables import Source
from grnfit.reading.tables.table import Request
from grnfit.writing.manifest import checksum

_Read = TypeVar("_Read")


@takes(StudyInputs)
def read_study(
    network: "Source | Network",
    expression: "Sources | Expression | None" = None,
    **options: Unpack[StudyInputs],
) -> Study:
    """Each table is a file, a data frame, or what its own reader returns. All faults are raised together."""
    with requesting(options["column"]) as request:
        return _study(network, expression, options, request)


def _study(network: Table, expression: Table, options: StudyInputs, request: Request) -> Study:
    faults = Faults()

    def attempt(step: Callable[..., _Read], given: object, *arguments: Any) -> _Read | None:
        """What a step makes of an input. None where there is no input, or it is at fault."""
        with faults.collecting():
            return None if given is None else step(given, *arguments)
        return None

    settings = attempt(read_settings, options["parameters"]) or ()
    window = attempt(read_window, options["stimulus"])
    try:
        graph, naming, data, signs = read_parts(network, expression, options, request, faults)
    except InputError:
        attempt(read_rates, options["degradation"], request)
        raise InputError(*faults.found) from None
    rates = attempt(
        read_rates, options["degradation"], replace(request, genes=graph.genes, knows=naming.knows)
    )

    known = attempt(network_rates, rates, graph, naming, None if expression is None else data)
    targets = attempt(named_genes, options["stimulated"], "--stimulated", graph, naming) or ()
    inputs = attempt(named_genes, options["given"], "--given", graph, naming) or ()
    trusted = attempt(named_genes, options["trust"], "--trust", graph, naming) or ()
    if both := [gene for gene in targets if gene in inputs]:
        faults.add(
            f"--given and --stimulated both name {listing(both)}. A given gene follows its measurements, "
            "so a stimulus cannot act on it. Keep one."
        )
    settings = (*as_bounds(signs), *named_settings(settings, graph, naming, data, faults))
    if data is None:
        raise InputError(*dict.fromkeys(faults.found))

    if options["baseline"] and not data.scale.relative:
        faults.add(
            f"--baseline says what ratios are against, and these data are {data.scale.words}. "
            "Leave it out, or turn them into ratios with `grnfit prep`."
        )
    check_deletions(data, graph, faults)
    check_given(data, inputs, faults)
    if window or options["stimulus"] is None:
        data = attempt(with_treatments, data, window, bool(targets)) or data
    graph = attempt(usable_network, graph, data, known) or graph
    if lost := [gene for gene in targets if gene not in graph.regulators]:
        faults.add(f"--stimulated names genes with no data, and none downstream: {listing(lost)}.")
    if inputs and set(inputs) >= set(graph.genes):
        faults.add("--given names every gene, which leaves none to fit.")
    faults.raise_if_any()
    if into := [f"{source} -> {target}" for source, target in graph.edges if target in inputs]:
        notices.warning(f"A given gene has no equation, so these edges are held at zero: {listing(into)}.")
    return Study(
        graph,
        cut_to(graph, at_equal_depth(data)),
        (*(fixed_rates(known, graph) if known else ()), *settings_in_use(settings, graph)),
        inputs=inputs,
        trusted=trusted,
        stimulated=targets,
        checksums=tuple((path.name, checksum(path)) for path in input_files(network, expression, options)),
        other_names=naming.other_names(graph.genes),
    )
