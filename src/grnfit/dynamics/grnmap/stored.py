"""A workbook's own settings, and the estimates that an output workbook stores."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Condition
from grnfit.expression.parameters import WEIGHT, Parameter
from grnfit.expression.study import Study
from grnfit.inference.fit import Fit
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.reading.tables.files import read_bytes
from grnfit.reading.tables.spreadsheets import is_spreadsheet
from grnfit.reading.workbook import Limits, Workbook, read_workbook
from grnfit.reading.workbook.sheets import Book, read_network_sheet

_SAME_CURVES = 0.05  # in log2 units. GRNmap's own integration is off by up to 0.011.
_USUAL_TOLERANCE = 1e-5


@lru_cache(maxsize=1)  # so that a fit gives each notice once
def verified(book: Workbook) -> tuple[Parameter, ...]:
    """The stored values, with each weight on the edge where it gives the stored curves.

    The oldest outputs have their weights out of order, and some were later copied into the current layout.
    """
    if not (stored := book.stored):
        return stored
    repaired = _reordered(stored, book.study.network)
    as_written, if_repaired = _misses(book, stored, repaired)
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


def workbook_network(path: Path) -> tuple[Network, Floats | None] | None:
    """The network and, from an output workbook, its fitted weights. None for any other kind of file."""
    if not is_spreadsheet(read_bytes(path)):
        return None
    book, faults = Book(path), Faults()
    if "network" not in book or "degradation_rates" not in book:
        return None
    if "network_optimized_weights" not in book:
        network = read_network_sheet(book["network"], faults)
        faults.raise_if_any()
        return network, None
    workbook = read_workbook(path)
    network = workbook.study.network
    stored = {(row.regulator, row.gene): row.value for row in verified(workbook) if row.kind == WEIGHT}
    return network, np.array([stored.get(edge, np.nan) for edge in network.edges], float) if stored else None


def grnmap_curves(problem: Problem, values: Floats, condition: Condition, times: Floats) -> Floats:
    """The model's curves as GRNmap draws them, with a deleted gene unchanged."""
    curves = problem.observe(values, Scenario.of(condition), times)
    return np.where(np.isneginf(curves), 0.0, curves)


def _reordered(stored: tuple[Parameter, ...], network: Network) -> tuple[Parameter, ...]:
    """The weights read down the columns of the matrix, and put back along its rows."""
    position = {gene: index for index, gene in enumerate(network.genes)}
    cells = {
        (position[one.gene], position[one.regulator]): one for one in stored if one.gene and one.regulator
    }
    by_rows, by_columns = sorted(cells), sorted(cells, key=lambda cell: cell[::-1])
    moved = {cells[to]: cells[source].value for to, source in zip(by_rows, by_columns, strict=True)}
    return tuple(replace(one, value=moved.get(one, one.value)) for one in stored)


def _misses(workbook: Workbook, *candidates: tuple[Parameter, ...]) -> list[float]:
    """The largest distance of each candidate's curves from the stored ones. NaN if none are stored."""
    problem, misses = pose(workbook.study), []
    for candidate in candidates:
        values, distances = problem.table.with_settings(candidate).value, []
        for curves in workbook.curves:
            model = grnmap_curves(problem, values, curves, curves.times)
            miss = np.nan_to_num(np.abs(model - curves.values), nan=np.inf)
            distances.append(miss[~np.isnan(curves.values)].max())
        misses.append(float(max(distances, default=np.nan)))
    return misses


def with_defaults(
    workbook: Workbook, forward: bool | None, alpha: float | str | None
) -> tuple[bool, float | str | None]:
    """The workbook decides `forward` and `alpha` where the caller did not."""
    forward = not workbook.settings.estimate if forward is None else forward
    return forward, "lcurve" if alpha is None and workbook.settings.l_curve and not forward else alpha


def with_stored(study: Study, workbook: Workbook | None) -> Study:
    return replace(study, parameters=study.parameters + verified(workbook)) if workbook else study


def stored_starts(problem: Problem, study: Study, workbook: Workbook | None) -> list[Floats]:
    """An output workbook's estimate is one more place to start from."""
    if not (workbook and workbook.stored):
        return []
    return [problem.to_point(pose(with_stored(study, workbook)).table.value)]


def note_unused_limits(limits: Limits, found: Fit) -> None:
    """A workbook's limits were set for another optimiser. Say so where they would have cut the fit short."""
    needed = found.minima[0].iterations
    tight = {
        "MaxIter": (limits.iterations or math.inf) < needed,
        "MaxFunEval": (limits.evaluations or math.inf) < needed * found.table.free.sum(),
        "TolFun": (limits.objective_tolerance or 0) > _USUAL_TOLERANCE,
        "TolX": (limits.step_tolerance or 0) > _USUAL_TOLERANCE,
    }
    if names := [name for name, binds in tight.items() if binds]:
        notices.warning(
            f"The workbook's {listing(names)} would stop the fit early, so it was run to convergence."
        )
