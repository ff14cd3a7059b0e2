"""The input of a fit: a workbook, or the part of a network that the data can show, with its settings."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from os import PathLike
from typing import Any, TypeVar, Unpack

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression import Expression
from grnfit.expression.normalisation import at_equal_depth
from grnfit.expression.study import Study
from grnfit.network import Network
from grnfit.options import given, takes
from grnfit.reading.activity_result import CoreInput, core_input
from grnfit.reading.experiment import input_files, note_lookalikes, read_parts
from grnfit.reading.expression import Sources
from grnfit.reading.expression.samples import split_genes
from grnfit.reading.headings import requesting
from grnfit.reading.latent import added_targets, latent_regulators, measured_part, refuse_activities
from grnfit.reading.names import lookalikes
from grnfit.reading.naming import NameResolver
from grnfit.reading.networks import as_bounds
from grnfit.reading.options import FitInputs, GenomeInputs, Table
from grnfit.reading.parameters import named_settings, read_settings, settings_in_use
from grnfit.reading.rates import network_rates, rate_settings, read_rates
from grnfit.reading.stimulus import in_time_unit, read_window, with_treatments
from grnfit.reading.tables import Request, Source
from grnfit.reading.workbook import Workbook, read_workbook
from grnfit.writing.formats import DATA
from grnfit.writing.manifest import checksum

_Read = TypeVar("_Read")


def check_deletions(expression: Expression, network: Network, faults: Faults) -> None:
    for condition in expression.conditions:
        for gene in condition.deleted:
            if gene not in network.regulators:
                faults.add(
                    f"Gene {gene}, deleted in condition {condition.name}, is not in the network."
                    f"{suggestion(gene, network.genes)}"
                )
        for one in condition.forced:
            about = f"Gene {one.gene}, {one.how} in condition {condition.name},"
            if one.gene not in network.regulators:
                faults.add(f"{about} is not in the network.{suggestion(one.gene, network.genes)}")
            elif not one.fold and np.isnan(condition.values[np.isin(expression.genes, one.gene)]).all():
                faults.add(
                    f"{about} has no values there. State its fold, as in {one.gene}*{4**one.direction:g}."
                )


def note_unmodelled(expression: Expression, network: Network) -> None:
    """Beside activities, a strain whose gene the network lacks is still a mutant."""
    genes = dict.fromkeys(gene for series in expression.conditions for gene in series.perturbed)
    if absent := [gene for gene in genes if gene not in network.regulators]:
        # A gene that has a row is no misspelling.
        hints = (suggestion(gene, network.genes) for gene in absent[:3] if gene not in expression.genes)
        notices.warning(
            f"These deleted or forced genes are not in the network, so their own effect is not modelled: "
            f"{listing(absent)}.{''.join(hints)}"
        )


def check_given(expression: Expression, given: Collection[str], faults: Faults) -> None:
    for gene in given:
        row = np.isin(expression.genes, gene)
        if lacking := [
            condition.name
            for condition in expression.conditions
            if gene not in condition.deleted and np.isnan(condition.values[row]).all()
        ]:
            faults.add(
                f"--given makes {gene} follow its measurements, but it has none in {listing(lacking)}. "
                "If it is deleted there, say so with --deleted."
            )


def measured_genes(expression: Expression) -> set[str]:
    has_value = np.any([~np.isnan(one.values).all(axis=1) for one in expression.conditions], axis=0)
    return {expression.genes[row] for row in np.flatnonzero(has_value)}


def usable_network(network: Network, expression: Expression, rated: Collection[str] | None) -> Network:
    """The measured genes and those upstream of them. `rated` has the genes of the rates table, if any."""
    in_network, has_row = set(network.genes), set(expression.genes)
    measured = in_network & measured_genes(expression)
    if not measured:
        raise InputError(
            f"No gene of the network ({listing(network.genes, 3)}) has values in the expression data "
            f"({listing(expression.genes, 3)}). Use the same kind of name in both, map them with --names, "
            "or choose other columns with --column gene=HEADING, regulator=HEADING or target=HEADING."
        )
    extra = [gene for gene in expression.genes if gene not in in_network]
    rowless = [gene for gene in network.genes if gene not in has_row]
    _refuse_mistakes(rowless, extra, measured, rated)
    regulators = list(dict.fromkeys(regulator for regulator, _ in network.edges))
    if len(regulators) > 2 and has_row.isdisjoint(regulators):
        raise InputError(
            f"No regulator of the network ({listing(regulators, 3)}) is in the expression data "
            f"({listing(expression.genes, 3)}), so they may have another kind of name. Map them with --names "
            "or, if none was measured, give one an empty row in the expression table."
        )

    kept = network.with_ancestors(measured)
    if extra:
        notices.warning(f"Genes that are not in the network were left out of the data: {listing(extra)}.")
    if hidden := [gene for gene in network.genes if gene in kept and gene not in measured]:
        notices.warning(
            f"Genes with no data stay in the network as unmeasured regulators: {listing(hidden)}."
        )
    if dropped := [gene for gene in network.genes if gene not in kept]:
        notices.warning(
            f"Genes with no data, and no measured gene downstream, were left out: {listing(dropped)}."
        )
    return network.subnetwork(kept)


def _refuse_mistakes(
    rowless: list[str], extra: list[str], measured: set[str], rated: Collection[str] | None
) -> None:
    faults = Faults()
    # Among many genes, some name is always close by chance.
    few_extra = len(extra) <= min(max(3, len(measured) // 10), 20)
    unknown, alike = [], lookalikes(rowless, extra)
    for gene in rowless:
        hint = f" Did you mean {alike[gene]}?" if gene in alike else few_extra and suggestion(gene, extra)
        if hint:
            if not (gene + hint).isascii():
                hint += " If a letter is garbled, save both files as UTF-8."
            faults.add(
                f"Gene {gene} is in the network but not in the expression data.{hint} Spell it the same "
                f"in both, or if they are different genes, give {gene} an empty row in the expression table."
            )
        elif rated is not None and gene not in rated:
            unknown.append(gene)
    if unknown and rated is not None and all(gene in rated for gene in measured):
        for gene in unknown[:20]:
            faults.add(
                f"Gene {gene} is in the network, but in neither the expression data nor the degradation "
                f"table.{suggestion(gene, measured)} To keep it as an unmeasured gene, give it a rate, or an "
                "empty row in the expression table."
            )
        if unknown[20:]:
            faults.add(f"The same holds for {listing(unknown[20:])}.")
    faults.raise_if_any()


def named_genes(
    given: str | Iterable[str], option: str, network: Network, naming: NameResolver
) -> tuple[str, ...]:
    names = [
        name for text in ([given] if isinstance(given, str) else given) for name in split_genes(str(text))
    ]
    genes = tuple(dict.fromkeys(naming.rename(names, option)))
    if faults := [
        f"{option} names {gene}, which is not in the network.{suggestion(gene, network.genes)}"
        for gene in genes
        if gene not in network.regulators
    ]:
        raise InputError(*faults)
    return genes


@takes(FitInputs)
def read_study(
    network: "Source | Network",
    expression: "Sources | Expression | None" = None,
    **options: Unpack[FitInputs],
) -> Study:
    """Each table is a file, a data frame, or what its own reader returns. All faults are raised together."""
    with requesting(options["column"]) as request:
        return _study(network, expression, options, request)


def _study(network: Table, expression: Table, options: FitInputs, request: Request) -> Study:
    faults = Faults()

    def attempt(step: Callable[..., _Read], given: object, *arguments: Any) -> _Read | None:
        """What a step makes of an input. None where there is no input, or it is at fault."""
        with faults.collecting():
            return None if given is None else step(given, *arguments)
        return None

    settings = attempt(read_settings, options["parameters"]) or ()
    window = attempt(read_window, options["stimulus"])
    if (half_life := options["half_life"]) is not None and not 0 < half_life < math.inf:
        faults.add(f"--half-life must be a time above zero, not {half_life:g}.")
    try:
        graph, naming, data, signs, asked, prior = read_parts(
            network, expression, options, request, faults, prior=options["prior"]
        )
    except InputError:
        attempt(read_rates, options["degradation"], request)
        raise InputError(*faults.found) from None
    rates = attempt(
        read_rates, options["degradation"], replace(request, genes=graph.genes, knows=naming.knows)
    )

    with_prior = Network.from_edges(prior, graph.genes)
    known = attempt(network_rates, rates, with_prior, naming, None if expression is None else data)
    targets = attempt(named_genes, options["stimulated"], "--stimulated", graph, naming) or ()
    inputs = attempt(named_genes, options["given"], "--given", graph, naming) or ()
    trusted = attempt(named_genes, options["trust"], "--trust", graph, naming) or ()
    if both := [gene for gene in targets if gene in inputs]:
        faults.add(
            f"--given and --stimulated both name {listing(both)}. A given gene follows its measurements, "
            "so a stimulus cannot act on it. Keep one."
        )
    settings = named_settings(settings, graph, naming, data, faults)
    if data is None:
        raise InputError(*dict.fromkeys(faults.found))

    if options["baseline"] and not data.scale.relative:
        faults.add(
            f"--baseline says what ratios are against, and these data are {data.scale.words}. "
            "Leave it out, or turn them into ratios with `grnfit prep`."
        )
    if options["control"] and not data.courses:
        faults.add("A fit subtracts a control from time courses, and there is none. Leave out --control.")
    if half_life and not data.courses:
        faults.add("Steady states show no half-life, and there is no time course. Leave out --half-life.")
    if window or options["stimulus"] is None:
        data = attempt(with_treatments, data, window, bool(targets)) or data
    measured, signs = measured_genes(data), prior | signs
    latent = attempt(latent_regulators, graph, data, measured, signs, {*trusted, *inputs}, options) or ()
    if latent:
        note_lookalikes(graph, data)
        graph = measured_part(graph, measured)
        note_unmodelled(data, graph)
    else:
        if untimed := [one.name for one in data.conditions if one.sample_names and not one.is_course]:
            notices.warning(
                f"A fit takes samples with no time as steady states, and knows no treatment of them: "
                f"{listing(untimed)}."
            )
        check_deletions(data, graph, faults)
        graph = attempt(usable_network, graph, data, known) or graph
    check_given(data, inputs, faults)
    if lost := [gene for gene in targets if gene not in graph.regulators]:
        faults.add(f"--stimulated names genes with no data, and none downstream: {listing(lost)}.")
    if inputs and set(inputs) >= set(graph.genes):
        faults.add("--given names every gene, which leaves none to fit.")
    faults.raise_if_any()
    if into := [f"{source} -> {target}" for source, target in graph.edges if target in inputs]:
        notices.warning(f"A given gene has no equation, so these edges are held at zero: {listing(into)}.")
    prior = added_targets(prior, graph, measured)
    stated = {gene: rate for gene, rate in (known or {}).items() if not math.isnan(rate)}
    if not latent:
        settings = (*rate_settings(stated, half_life, graph), *as_bounds(asked), *settings)
    modelled = {*graph.genes, *(target for _, target in prior)}
    return Study(
        graph,
        at_equal_depth(data),
        tuple(settings_in_use(settings, graph)),
        inputs=inputs,
        trusted=trusted,
        stimulated=targets,
        checksums=tuple((path.name, checksum(path)) for path in input_files(network, expression, options)),
        other_names=naming.other_names(graph.genes),
        common_names=naming.common_names(graph.genes),
        signs={edge: signs[edge] for edge in graph.edges if edge in signs},
        latent=latent,
        prior=prior,
        rates={gene: rate for gene, rate in stated.items() if gene in modelled},
        half_life=half_life,
    )


def _core_study(core: CoreInput, expression: Table, options: FitInputs) -> Study:
    described = given(GenomeInputs, {**options, "signs": None, "column": None}).values()
    if idle := ["--expression"] * (expression is not None) + list(described):
        raise InputError(
            f"A result of `activity` holds its own data and names, so leave out: {listing(idle)}."
        )
    options = options | {"names": core.aliases, "scale": core.expression.scale}
    study = read_study(core.network, core.expression, **options)
    kept = DATA, hashlib.sha256(core.content).hexdigest()
    return replace(study, checksums=(*core.checksums, *study.checksums, kept))


@takes(FitInputs)
def gather(
    network: Any, expression: Any = None, **options: Unpack[FitInputs]
) -> tuple[Study, Workbook | None]:
    """Tables; or, as `network` alone, a workbook, or a result of `activity` or its folder."""
    if core := core_input(network):
        return _core_study(core, expression, options), None
    if any(table is not None for table in (expression, options["steady_states"], options["knockouts"])):
        return read_study(network, expression, **options), None
    if not isinstance(network, str | PathLike):
        raise InputError(
            "Give expression data as well as the network, or the path of a GRNmap workbook alone."
        )
    trust, unit = options.pop("trust", None), options.pop("time_unit", None)
    refuse_activities(options, "A workbook is fitted as GRNmap does")
    if idle := given(FitInputs, {**options, "regulators": None}):
        raise InputError(f"A workbook holds all of its own input, so leave out: {listing(idle)}.")
    workbook = read_workbook(network)
    named = [trust] if isinstance(trust, str) else trust or ()
    study, trusted = workbook.study, tuple(map(workbook.study.network.find, named))
    return replace(study, genome=in_time_unit(study.genome, unit), trusted=trusted), workbook
