"""Degradation, given as rates or as half-lives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.reading.names import GENE_HEADINGS, row_genes
from grnfit.reading.tables import Source, Table, read_table, words
from grnfit.reading.tables.sources import path_of
from grnfit.reading.tables.table import TOP
from grnfit.reading.times import heading_unit, without_unit

if TYPE_CHECKING:
    import pandas as pd

RateSource: TypeAlias = "Source | Mapping[str, float] | pd.Series"

RATE_HEADINGS = (
    "degradation",
    "degradation rate",
    "degradation rates",
    "decay",
    "decay rate",
    "rate",
    "rates",
)
HALF_LIFE_HEADINGS = (
    "half life",
    "halflife",
    "half lives",
    "halflives",
    "t1 2",
    "t 1 2",
    "t half",
    "thalf",
    "t½",
)


@dataclass(frozen=True)
class Rates:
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


def read_rates(source: RateSource) -> Rates:
    table = read_table(source if path_of(source) else _as_frame(source), "degradation")
    table = table.starting_at(_header_row(table)).headed()
    headings = [_plain(heading) for heading in table.headings]
    columns = [headings.index(name) for name in RATE_HEADINGS + HALF_LIFE_HEADINGS if name in headings]
    column = columns[0]
    gene = table.find_column(GENE_HEADINGS)
    if gene is None:
        gene = 1 if column == 0 else 0

    faults = Faults()
    table.leave_out([other for other in range(table.width) if other not in (gene, column)], faults)
    genes, values = row_genes(table, gene, faults), table.columns([column]).values(faults)[:, 0]
    table.columns([column]).report(faults, np.argwhere(values[:, None] <= 0), "{cell} must be above zero.")
    faults.raise_if_any()
    rates = math.log(2) / values if headings[column] in HALF_LIFE_HEADINGS else values
    return Rates(
        table.name, dict(zip(genes, rates.tolist(), strict=True)), heading_unit(table.headings[column])
    )


def _plain(heading: str) -> str:
    return without_unit(words(heading)).removeprefix("m rna ").removeprefix("mrna ").removeprefix("rna ")


def _header_row(table: Table) -> int:
    for row in range(min(len(table), TOP)):
        cells = table.row(row)
        is_title = cells[0] and not any(cells[1:])
        if not is_title and any(_plain(cell) in RATE_HEADINGS + HALF_LIFE_HEADINGS for cell in cells):
            return row
    raise InputError(
        f"{table.name} does not say whether it holds rates or half-lives. "
        "Give it the header 'gene,degradation' or 'gene,half_life'."
    )


def _as_frame(source: RateSource) -> Source:
    import pandas as pd

    if not isinstance(source, Mapping | pd.Series):
        return source
    name = str(getattr(source, "name", ""))
    heading = name if _plain(name) in RATE_HEADINGS + HALF_LIFE_HEADINGS else "degradation"
    return pd.DataFrame(list(source.items()), columns=["gene", heading])
