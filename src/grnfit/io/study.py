"""A `Study` from separate tables, with their names matched and all their faults reported together."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.estimation.study import Study
from grnfit.expression import Expression
from grnfit.io.expression import Deletions, Sources
from grnfit.io.expression.merge import Measurements, each_source, read_measurements, with_deletions
from grnfit.io.matching import in_network_spelling, usable_network
from grnfit.io.matrices import Orientation
from grnfit.io.names import Spellings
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
    deleted: Deletions | None = None,
    orientation: Orientation | None = None,
    series_are_replicates: bool = False,
) -> Study:
    """Each argument is a file, a data frame, or what its own reader returns."""
    faults = Faults()
    graph = data = rates = None
    settings: tuple[Parameter, ...] = ()
    with faults.collecting():
        graph = network if isinstance(network, Network) else read_network(network, orientation=orientation)
    with faults.collecting():
        if isinstance(expression, Expression):
            data = Measurements(expression)
        else:
            data = read_measurements(expression, series_are_replicates)
        data = with_deletions(data, deleted or {})
    with faults.collecting():
        rates = None if degradation is None else read_rates(degradation)
    with faults.collecting():
        settings = _settings(parameters)
    if graph is None or data is None:
        raise InputError(*faults.found)

    measured = in_network_spelling(data.expression, graph, faults)
    settings = _respelled(settings, graph, measured, faults)
    known = None
    if rates:
        with faults.collecting():
            known = _network_rates(rates, graph, data.time_unit)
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
    paths = map(path_of, [network, *each_source(expression), degradation, parameters])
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
    settings: tuple[Parameter, ...], network: Network, expression: Expression, faults: Faults
) -> tuple[Parameter, ...]:
    genes, conditions = (
        Spellings(network.genes),
        Spellings(condition.name for condition in expression.conditions),
    )

    def find(setting: Parameter, name: str | None, known: Spellings, where: str) -> str | None:
        if name is not None and known.find(name) is None:
            faults.add(
                f"The setting for '{setting.label}' names {name}, which is not {where}."
                f"{suggestion(name, known.names)}"
            )
        return name and known.find(name)

    return tuple(
        replace(
            setting,
            gene=find(setting, setting.gene, genes, "in the network"),
            regulator=find(setting, setting.regulator, genes, "in the network"),
            condition=find(setting, setting.condition, conditions, "a condition"),
        )
        for setting in settings
    )


def _network_rates(rates: Rates, network: Network, time_unit: str | None) -> dict[str, float]:
    """The rates of the network's genes, in its spelling and per unit of the data's time."""
    factor = 1.0
    if rates.time_unit and time_unit and rates.time_unit != time_unit:
        factor = SECONDS[time_unit] / SECONDS[rates.time_unit]
        notices.warning(f"{rates.name} is in {rates.time_unit}, and was converted to the data's {time_unit}.")
    elif rates.time_unit and not time_unit:
        notices.warning(f"{rates.name} is in {rates.time_unit}, so the data's times are taken to be too.")
    spellings = Spellings(network.genes)
    known = {gene: rate * factor for name, rate in rates.by_gene.items() if (gene := spellings.find(name))}
    if all(map(math.isnan, known.values())):
        raise InputError(
            f"{rates.name} has a value for no gene of the network ({listing(network.genes, 3)}). "
            "Use the same kind of name in both."
        )
    if extra := [name for name in rates.by_gene if spellings.find(name) is None]:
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
