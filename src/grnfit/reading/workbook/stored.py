"""The estimates in an output workbook, checked against the curves that it holds."""

from dataclasses import replace

import numpy as np

from grnfit.dynamics.estimation.posing import pose
from grnfit.dynamics.model.scenario import Scenario
from grnfit.errors import Faults, InputError, notices
from grnfit.network import Network
from grnfit.parameter import Parameter
from grnfit.reading.workbook.book import Book, curves_sheet
from grnfit.reading.workbook.sheets import read_gene_values, read_time_course, read_weights
from grnfit.study import Study

_SAME_CURVES = 0.05  # in log2 units. GRNmap's own integration is off by up to 0.011.


def read_stored(book: Book, network: Network, kinetics: str, faults: Faults) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    with faults.collecting():
        if "network_optimized_weights" in book:
            found += read_weights(book["network_optimized_weights"], network)
    with faults.collecting():
        if "optimized_production_rates" in book:
            found += read_gene_values(book["optimized_production_rates"], "production", network.genes)
    with faults.collecting():
        if "optimized_threshold_b" in book and kinetics == "sigmoid":
            thresholds = read_gene_values(book["optimized_threshold_b"], "threshold", network.genes)
            # A gene with no regulator keeps its starting threshold. GRNmap wrote 0 here, or even its P.
            found += [one for one in thresholds if one.gene and network.regulators[one.gene]]
    return tuple(found)


def verified(stored: tuple[Parameter, ...], study: Study, book: Book) -> tuple[Parameter, ...]:
    """The stored values, with each weight on the edge where it gives the stored curves.

    The oldest outputs have their weights out of order, and some were later copied into the current layout.
    """
    if not stored:
        return stored
    repaired = _reordered(stored, study.network)
    as_written, if_repaired = _misses(study, book, stored, repaired)
    if as_written <= _SAME_CURVES and not book.is_oldest:
        return stored
    if if_repaired < as_written and if_repaired <= _SAME_CURVES:
        moved = sum(old != new for old, new in zip(stored, repaired, strict=True))
        notices.warning(
            f"{book.name}: moved {moved} weights of network_optimized_weights back to their own edges, since "
            f"early GRNmap wrote them out of order. They now give the stored curves to {if_repaired:.2g} "
            f"log2 units ({as_written:.2g} before)."
        )
        return repaired
    if as_written <= _SAME_CURVES:
        notices.warning(
            f"{book.name}: the stored weights give the stored curves, so they were not reordered."
        )
    elif book.is_oldest and repaired != stored:
        raise InputError(
            f"{book.name}: outputs of this age may have their weights on the wrong edges, and its sheet "
            "log2_optimized_concentrations is missing or agrees with neither order. Fit the input workbook."
        )
    elif not np.isnan(as_written):
        notices.warning(
            f"{book.name}: the stored values miss the stored curves by up to {as_written:.2g} log2 units. "
            "It may have been edited since its run, or lack a sheet of estimates."
        )
    return stored


def _reordered(stored: tuple[Parameter, ...], network: Network) -> tuple[Parameter, ...]:
    """The weights read down the columns of the matrix, and put back along its rows."""
    position = {gene: index for index, gene in enumerate(network.genes)}
    cells = {
        (position[one.gene], position[one.regulator]): one for one in stored if one.gene and one.regulator
    }
    by_rows, by_columns = sorted(cells), sorted(cells, key=lambda cell: cell[::-1])
    moved = {cells[to]: cells[source].value for to, source in zip(by_rows, by_columns, strict=True)}
    return tuple(replace(one, value=moved.get(one, one.value)) for one in stored)


def _misses(study: Study, book: Book, *candidates: tuple[Parameter, ...]) -> list[float]:
    """The largest distance of each candidate's curves from the stored ones. NaN if none are stored."""
    curves = []
    for condition in study.expression.conditions:
        if curves_sheet(condition.name) in book:
            try:
                sheet = book[curves_sheet(condition.name)]
                curves.append((condition, *read_time_course(sheet, study.network.genes, ())))
            except InputError as error:
                notices.warning(f"{error.faults[0]} These curves were not used to check the stored values.")
    problem, misses = pose(study), []
    for candidate in candidates:
        values, distances = problem.table.with_settings(candidate).value, []
        for condition, times, written in curves:
            model = problem.observe(values, Scenario.of(condition), times)
            model[np.isneginf(model)] = 0.0  # GRNmap draws a deleted gene as unchanged
            distances.append(np.nan_to_num(np.abs(model - written), nan=np.inf)[~np.isnan(written)].max())
        misses.append(float(max(distances, default=np.nan)))
    return misses
