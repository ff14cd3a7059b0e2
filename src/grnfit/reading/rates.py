"""Degradation, given as rates or as half-lives."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Expression
from grnfit.expression.parameters import Parameter
from grnfit.network import Network
from grnfit.reading.gene_labels import naming_column, row_genes, usable_rows
from grnfit.reading.headings import HALF_LIFE, RATE
from grnfit.reading.naming import NameResolver
from grnfit.reading.tables import NO_REQUEST, Request, Source, Table, read_pairs, read_table
from grnfit.reading.times import SECONDS, heading_unit

if TYPE_CHECKING:
    import pandas as pd

RateSource: TypeAlias = "Source | Mapping[str, float] | pd.Series"


@dataclass(frozen=True)
class DegradationRates:
    """Degradation rates as their table gives them, with half-lives converted."""

    name: str  # of the table, for messages
    by_gene: dict[str, float]  # NaN where a gene has a row but no value
    time_unit: str | None  # if the heading states one


def read_degradation(source: RateSource) -> dict[str, float]:
    """Each gene's degradation rate, from a table of rates or of half-lives.

    A mapping holds rates, and so does a Series unless it is named `half_life`.
    """
    rates = read_rates(source)
    if blank := [gene for gene, rate in rates.by_gene.items() if math.isnan(rate)]:
        notices.warning(f"{rates.name} has no value for {listing(blank)}.")
    return {gene: rate for gene, rate in rates.by_gene.items() if not math.isnan(rate)}


def read_rates(source: RateSource, request: Request = NO_REQUEST) -> DegradationRates:
    table = _table(source, request)
    # A title has nothing beside it.
    header = table.first_row(lambda row: any(row[1:]) and any(_is_heading(cell, request) for cell in row))
    if header is None:
        raise InputError(
            f"{table.name} does not say whether it holds rates or half-lives. "
            "Give it the header 'gene,degradation' or 'gene,half_life', or give "
            f"{RATE.advice} or {HALF_LIFE.advice}."
        )
    table = table.starting_at(header).headed()
    column = next(found for role in (RATE, HALF_LIFE) if (found := role.column(table)) is not None)
    gene = naming_column(table)
    if gene is None:
        gene = 1 if column == 0 else 0

    faults = Faults()
    if request.genes:
        # A genome's table has rates that are zero or below, where the decay was not measurable.
        table = usable_rows(table, gene, [column])
        names = table.column(gene)
        idle = [
            row
            for row in np.flatnonzero(table.numbers[:, column] <= 0).tolist()
            if not request.knows(names[row])
        ]
        table = table.without_rows(idle)
    table.leave_out_all_but((gene, column), faults)
    genes, values = row_genes(table, gene, faults), table.columns([column]).values(faults)[:, 0]
    table.report_rows(faults, np.flatnonzero(values <= 0), column, "{cell} must be above zero.")
    faults.raise_if_any()
    heading = table.headings[column]
    rates = math.log(2) / values if HALF_LIFE.fits(heading, request) else values
    return DegradationRates(table.name, dict(zip(genes, rates.tolist(), strict=True)), heading_unit(heading))


def _is_heading(cell: str, request: Request) -> bool:
    return RATE.fits(cell, request) or HALF_LIFE.fits(cell, request)


def _table(source: Any, request: Request) -> Table:
    if not isinstance(source, Mapping) and not (hasattr(source, "items") and getattr(source, "ndim", 0) == 1):
        return read_table(source, "degradation", request)
    name = str(getattr(source, "name", ""))
    headings = "gene", name if _is_heading(name, request) else "degradation"
    return replace(read_pairs("The degradation data frame", headings, source), request=request)


def network_rates(
    rates: DegradationRates, network: Network, naming: NameResolver, data: Expression | None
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
    for name, gene in naming.renamed(rates.by_gene, rates.name).items():
        rate = rates.by_gene[name]
        given.setdefault(gene, []).extend([] if math.isnan(rate) else [rate * factor])
    known = {
        gene: found[0] if len(found) == 1 else statistics.mean(found or [math.nan])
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


def rate_settings(known: dict[str, float], half_life: float | None, network: Network) -> list[Parameter]:
    """Known rates are held. The others are estimated about a typical `half_life`, or else get the median."""
    gaps = [gene for gene in network.genes if gene not in known]
    if half_life and not gaps:
        raise InputError("--degradation has a rate for every gene, so leave out --half-life.")
    usual: dict[str, Any]
    if half_life:
        usual = {"value": math.log(2) / half_life, "prior_mean": math.log(2) / half_life}
    elif known:
        median = statistics.median(known.values())
        usual = {"value": median, "fixed": True}
        if gaps:
            notices.warning(
                f"Genes with no degradation rate were given the median, {median:.4g}: {listing(gaps)}."
            )
    else:
        return []
    return [
        Parameter("degradation", gene, **({"value": known[gene], "fixed": True} if gene in known else usual))
        for gene in network.genes
    ]
