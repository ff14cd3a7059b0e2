"""A `Study` from separate tables, with their names matched and all their faults reported together."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.estimation.study import Study
from grnfit.expression import Baseline, Expression, Scale
from grnfit.io.aliases import read_aliases
from grnfit.io.expression import Deletions, Sources
from grnfit.io.expression.merge import Measurements, each_source, read_measurements, with_mutants
from grnfit.io.expression.scales import with_scale
from grnfit.io.matching import check_deletions, usable_network
from grnfit.io.matrices import Orientation
from grnfit.io.names import Spellings
from grnfit.io.naming import Naming
from grnfit.io.networks import read_network
from grnfit.io.parameters import read_parameters
from grnfit.io.rates import Rates, RateSource, read_rates
from grnfit.io.tables import Source
from grnfit.io.tables.files import checksum
from grnfit.io.tables.sources import path_of
from grnfit.io.times import SECONDS
from grnfit.model import Parameter
from grnfit.network import Network


def read_study(
    network: "Source | Network",
    expression: "Sources | Expression",
    *,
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
    """Each argument is a file, a data frame, or what its own reader returns."""
    faults = Faults()
    graph = data = rates = aliases = None
    settings: tuple[Parameter, ...] = ()
    with faults.collecting():
        graph = network if isinstance(network, Network) else read_network(network, orientation=orientation)
    with faults.collecting():
        if not isinstance(expression, Expression):
            measurements = read_measurements(expression, samples, layer, series_are_replicates)
        elif samples is None and layer is None:
            measurements = Measurements(expression)
        else:
            raise InputError(
                "The expression data are already read. Give samples and layer to read_expression."
            )
        data = measurements.expression  # kept for the checks below if an option is at fault
        data = with_mutants(measurements, deleted or {}, baseline)
        data = with_scale(data, scale)
    with faults.collecting():
        aliases = read_aliases(names)
    with faults.collecting():
        rates = None if degradation is None else read_rates(degradation)
    with faults.collecting():
        settings = _settings(parameters)
    if graph is None or aliases is None:
        raise InputError(*faults.found)

    naming = Naming(aliases, faults, graph)
    graph = naming.network(graph)
    known = None
    if rates:
        with faults.collecting():
            known = _network_rates(rates, graph, naming, data)
    settings = _respelled(settings, graph, naming, data, faults)
    if data is None:
        raise InputError(*dict.fromkeys(faults.found))
    measured = naming.expression(data)
    check_deletions(measured, graph, faults)
    with faults.collecting():
        graph = usable_network(graph, measured, known)
    faults.raise_if_any()

    kept = {None, *graph.genes}
    if idle := [setting.label for setting in settings if not {setting.gene, setting.regulator} <= kept]:
        notices.warning(f"These settings are for genes that were left out, and do nothing: {listing(idle)}.")
    settings = tuple(setting for setting in settings if {setting.gene, setting.regulator} <= kept)
    conditions = tuple(
        replace(condition, deleted=tuple(gene for gene in condition.deleted if gene in kept))
        for condition in measured.conditions
    )
    paths = map(path_of, [network, *each_source(expression), degradation, parameters, samples, names])
    return Study(
        graph,
        replace(measured, conditions=conditions).for_genes(graph.genes),
        (*_fixed_rates(known, graph), *settings) if known else settings,
        checksums=tuple(checksum(path) for path in paths if path),
    )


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
