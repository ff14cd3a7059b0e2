"""A `Study` from separate tables, with their names matched and all their faults reported together."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression import Baseline, Expression, Scale
from grnfit.network import Network
from grnfit.parameter import Parameter
from grnfit.reading.aliases import read_aliases
from grnfit.reading.expression import Deletions, Sources
from grnfit.reading.expression.depth import at_equal_depth
from grnfit.reading.expression.merge import Measurements, each_source, read_measurements, with_mutants
from grnfit.reading.expression.scales import with_signed_scale
from grnfit.reading.expression.states import joined, read_knockouts, read_steady_states
from grnfit.reading.matching import check_deletions, check_given, usable_network
from grnfit.reading.matrices import Orientation
from grnfit.reading.names import Spellings
from grnfit.reading.naming import Naming
from grnfit.reading.networks import read_network
from grnfit.reading.parameters import read_parameters
from grnfit.reading.rates import Rates, RateSource, read_rates
from grnfit.reading.signs import read_signs
from grnfit.reading.stimulus import Window, named_genes, read_window, with_stimulus
from grnfit.reading.tables import Source
from grnfit.reading.tables.files import checksum
from grnfit.reading.tables.sources import path_of
from grnfit.reading.times import SECONDS
from grnfit.study import Study

_Read = TypeVar("_Read")


def read_study(
    network: "Source | Network",
    expression: "Sources | Expression | None" = None,
    *,
    steady_states: "Source | None" = None,
    knockouts: "Source | None" = None,
    stimulus: Window | None = None,
    stimulated: str | Iterable[str] | None = None,
    signs: "Source | None" = None,
    given: str | Iterable[str] | None = None,
    trust: str | Iterable[str] | None = None,
    degradation: "RateSource | None" = None,
    parameters: "Source | Iterable[Parameter] | None" = None,
    samples: "Source | None" = None,
    names: "Source | None" = None,
    scale: Scale | None = None,
    deleted: Deletions | None = None,
    baseline: Baseline | None = None,
    layer: str | None = None,
    orientation: Orientation | None = None,
    series_are_replicates: bool = False,
) -> Study:
    """Each table is a file, a data frame, or what its own reader returns."""
    faults = Faults()
    graph = _attempt(faults, partial(read_network, orientation=orientation), network)
    data = time_courses(expression, samples, layer, series_are_replicates, deleted, baseline, scale, faults)
    aliases = _attempt(faults, read_aliases, names)
    rates = None if degradation is None else _attempt(faults, read_rates, degradation)
    settings = _attempt(faults, _settings, parameters) or ()
    window = None if stimulus is None else _attempt(faults, read_window, stimulus)
    if graph is None or aliases is None:
        raise InputError(*faults.found)

    naming = Naming(aliases, faults, graph)
    graph = naming.network(graph)
    known = _attempt(faults, _network_rates, rates, graph, naming, data) if rates else None
    targets = (
        () if stimulated is None else _attempt(faults, named_genes, "--stimulated", stimulated, graph, naming)
    )
    inputs = () if given is None else _attempt(faults, named_genes, "--given", given, graph, naming) or ()
    trusted = () if trust is None else _attempt(faults, named_genes, "--trust", trust, graph, naming) or ()
    if targets and stimulus is None:
        faults.add("--stimulated needs --stimulus START:END, which says when the stimulus acts.")
    if both := [gene for gene in targets or () if gene in inputs]:
        faults.add(
            f"--given and --stimulated both name {listing(both)}. A given gene follows its measurements, "
            "so a stimulus cannot act on it. Keep one."
        )
    parts = [] if expression is None else [data and naming.expression(data)]
    if data and data.scale != "log2-ratio":
        scale = data.scale
    for source, reader in ((steady_states, read_steady_states), (knockouts, read_knockouts)):
        if source is not None:
            parts.append(_attempt(faults, reader, source, naming, scale))
    if not parts:
        faults.add("Give --expression, --steady-states or --knockouts as well as the network.")
    measured = joined(list(filter(None, parts))) if parts and all(parts) else None
    settings = _respelled(settings, graph, naming, measured, faults)
    if signs is not None:
        # The network's --orientation says nothing of another file.
        same = signs is network or (path_of(signs) is not None and path_of(signs) == path_of(network))
        targets_first = same and orientation == "rows-are-targets"
        settings = (*(_attempt(faults, read_signs, signs, graph, naming, targets_first) or ()), *settings)
    if measured is None:
        raise InputError(*dict.fromkeys(faults.found))
    check_deletions(measured, graph, faults)
    check_given(measured, inputs, faults)
    if window:
        measured = _attempt(faults, with_stimulus, measured, window) or measured
    graph = _attempt(faults, usable_network, graph, measured, known) or graph
    if lost := [gene for gene in targets or () if gene not in graph.regulators]:
        faults.add(f"--stimulated names genes with no data, and none downstream: {listing(lost)}.")
    if inputs and set(inputs) >= set(graph.genes):
        faults.add("--given names every gene, which leaves none to fit.")
    faults.raise_if_any()
    if into := [f"{source} -> {target}" for source, target in graph.edges if target in inputs]:
        notices.warning(f"A given gene has no equation, so these edges are held at zero: {listing(into)}.")

    sources = [network, *each_source(expression), steady_states, knockouts, signs]
    paths = dict.fromkeys(map(path_of, [*sources, degradation, parameters, samples, names]))
    return Study(
        graph,
        _cut(at_equal_depth(measured), graph),
        (*(_fixed_rates(known, graph) if known else ()), *_in_use(settings, graph)),
        inputs=inputs,
        trusted=trusted,
        stimulated=targets or (),
        checksums=tuple(checksum(path) for path in paths if path),
    )


def time_courses(
    source: "Sources | Expression | None",
    samples: "Source | None",
    layer: str | None,
    series_are_replicates: bool,
    deleted: Deletions | None,
    baseline: Baseline | None,
    scale: Scale | None,
    faults: Faults,
) -> Expression | None:
    data = None
    if source is None:
        given = {
            "--samples": samples is not None,
            "--layer": layer,
            "--series-are-replicates": series_are_replicates,
            "--deleted": deleted,
            "--baseline": baseline,
        }
        if idle := [option for option, value in given.items() if value]:
            faults.add(f"These options describe --expression, so add that or leave out: {listing(idle)}.")
        return None
    with faults.collecting():
        if not isinstance(source, Expression):
            measurements = read_measurements(source, samples, layer, series_are_replicates)
        elif samples is None and layer is None:
            measurements = Measurements(source)
        else:
            raise InputError(
                "The expression data are already read. Give samples and layer to read_expression."
            )
        data = measurements.expression  # kept for later checks if an option is at fault
        data = with_mutants(measurements, deleted or {}, baseline)
        data = with_signed_scale(data, scale)
    return data


def _cut(data: Expression, network: Network) -> Expression:
    conditions = tuple(
        replace(condition, deleted=tuple(gene for gene in condition.deleted if gene in network.regulators))
        for condition in data.conditions
    )
    return replace(data, conditions=conditions).for_genes(network.genes)


def _in_use(settings: tuple[Parameter, ...], network: Network) -> list[Parameter]:
    kept = {None, *network.genes}
    if idle := [setting.label for setting in settings if not {setting.gene, setting.regulator} <= kept]:
        notices.warning(f"These settings are for genes that were left out, and do nothing: {listing(idle)}.")
    return [setting for setting in settings if {setting.gene, setting.regulator} <= kept]


def _attempt(faults: Faults, step: Callable[..., _Read], *arguments: Any) -> _Read | None:
    """What a step returns, or None with its faults kept."""
    with faults.collecting():
        return step(*arguments)
    return None


def _settings(parameters: Any) -> tuple[Parameter, ...]:
    if parameters is None:
        return ()
    if path_of(parameters) or hasattr(parameters, "columns"):
        return read_parameters(parameters)
    settings = tuple(parameters) if isinstance(parameters, Iterable) else (parameters,)
    if not all(isinstance(setting, Parameter) for setting in settings):
        raise InputError("Give the parameters as a file, a data frame or a list of grnfit.Parameter.")
    return settings


def _respelled(
    settings: tuple[Parameter, ...], network: Network, naming: Naming, data: Expression | None, faults: Faults
) -> tuple[Parameter, ...]:
    given = list(
        dict.fromkeys(name for setting in settings for name in (setting.gene, setting.regulator) if name)
    )
    genes = dict(zip(given, naming.rename(given, "the parameter settings"), strict=True))
    conditions = Spellings(condition.name for condition in data.conditions) if data else None

    def gene(setting: Parameter, name: str | None) -> str | None:
        if name and genes[name] not in network.regulators:
            faults.add(
                f"The setting for '{setting.label}' names {name}, which is not in the network."
                f"{suggestion(name, network.genes)}"
            )
        return name and genes[name]

    def condition(setting: Parameter, name: str | None) -> str | None:
        if name and conditions and conditions.find(name) is None:
            faults.add(
                f"The setting for '{setting.label}' names {name}, which is not a condition."
                f"{suggestion(name, conditions.names)}"
            )
        return conditions.find(name) if name and conditions else name

    return tuple(
        replace(
            setting,
            gene=gene(setting, setting.gene),
            regulator=gene(setting, setting.regulator),
            condition=condition(setting, setting.condition),
        )
        for setting in settings
    )


def _network_rates(
    rates: Rates, network: Network, naming: Naming, data: Expression | None
) -> dict[str, float]:
    """The rates of the network's genes, in its spelling and per unit of the data's time."""
    time_unit = data.time_unit if data else rates.time_unit
    factor = 1.0
    if rates.time_unit and time_unit and rates.time_unit != time_unit:
        factor = SECONDS[time_unit] / SECONDS[rates.time_unit]
        notices.warning(f"{rates.name} is in {rates.time_unit}, and was converted to the data's {time_unit}.")
    elif rates.time_unit and not time_unit:
        notices.warning(f"{rates.name} is in {rates.time_unit}, so the data's times are taken to be too.")
    given: dict[str, list[float]] = {}
    for gene, rate in zip(
        naming.rename(list(rates.by_gene), rates.name), rates.by_gene.values(), strict=True
    ):
        given.setdefault(gene, []).extend([] if math.isnan(rate) else [rate * factor])
    known = {
        gene: statistics.mean(found or [math.nan])
        for gene, found in given.items()
        if gene in network.regulators
    }
    if several := [gene for gene in known if len(given[gene]) > 1]:
        notices.warning(
            f"{rates.name}: rates under several names of one gene were averaged: {listing(several)}."
        )
    if all(map(math.isnan, known.values())):
        raise InputError(
            f"{rates.name} has a value for no gene of the network ({listing(network.genes, 3)}). "
            "Use the same kind of name in both, or map them with --names."
        )
    if extra := [name for name in given if name not in known]:
        notices.warning(f"{rates.name}: genes that are not in the network were left out: {listing(extra)}.")
    return known


def _fixed_rates(known: dict[str, float], network: Network) -> list[Parameter]:
    given = {gene: rate for gene, rate in known.items() if not math.isnan(rate)}
    median = statistics.median(given.values())
    if gaps := [gene for gene in network.genes if gene not in given]:
        notices.warning(
            f"Genes with no degradation rate were given the median, {median:.4g}: {listing(gaps)}."
        )
    return [
        Parameter("degradation", gene, value=given.get(gene, median), fixed=True) for gene in network.genes
    ]
