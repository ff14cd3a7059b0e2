"""A workbook in any of GRNmap's three layouts, as a `Study` and the settings that go with it."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression import Condition, Expression
from grnfit.expression.parameters import DEGRADATION, PRODUCTION, THRESHOLD, WEIGHT, Kind, Parameter
from grnfit.expression.study import Study
from grnfit.network import Network
from grnfit.reading.names import Spellings, repeats
from grnfit.reading.workbook.options import WITH_THRESHOLDS, OptionSheet, WorkbookSettings
from grnfit.reading.workbook.sheets import (
    DATA_SUFFIX,
    LONGEST_SHEET_NAME,
    Book,
    curves_sheet,
    read_gene_values,
    read_network_sheet,
    read_time_course,
    read_weights,
)
from grnfit.writing.manifest import checksum

_LONGEST_STRAIN = LONGEST_SHEET_NAME - len(DATA_SUFFIX)
_DATA_SHEET = re.compile(f"{DATA_SUFFIX}$", re.IGNORECASE)
_RESULT_SHEET = re.compile(r"_sigmas$|_log2_optimized|^optimiz(ed|ation)_|_optimized_weights$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Workbook:
    """A GRNmap workbook: its study, its settings and any results that it stores."""

    name: str  # of the file, for messages
    study: Study
    settings: WorkbookSettings
    is_oldest: bool
    # An output's estimates may be out of order: `dynamics.grnmap.stored.verified` tests them on its curves.
    stored: tuple[Parameter, ...]
    curves: tuple[Condition, ...]


def read_workbook(path: str | os.PathLike[str]) -> Workbook:
    """Read a GRNmap input or output workbook. Genes are matched by name and times by value."""
    path = Path(path).expanduser()
    book, faults = Book(path), Faults()
    options = _options(book, faults)
    kinetics, settings = options.kinetics(), options.settings(path.stem)
    times = options.times("simulation_timepoints")
    network = None
    with faults.collecting():
        network = read_network_sheet(book["network"], faults)
    if network is None:
        raise InputError(*faults.found)

    expression = Expression(network.genes, _conditions(book, options, network, faults))
    starts = _starts(book, network, kinetics, settings, faults)
    stored = _stored(book, network, kinetics, faults)
    if book.is_oldest and not times:
        times = _oldest_simulation_times(book, faults)
    faults.raise_if_any()

    # GRNmap takes a missing alpha as 0, but the oldest outputs were fitted with one that they do not record.
    alpha = settings.alpha if book.is_oldest_output else settings.alpha or 0.0
    study = Study(
        network,
        expression,
        starts,
        kinetics=kinetics,
        objective="grnmap",
        alpha=alpha,
        simulation_times=times,
        checksums=((path.name, checksum(path)),),
    )
    curves = _curves(book, expression) if stored else ()
    workbook = Workbook(book.name, study, settings, book.is_oldest, stored, curves)
    _note_differences(workbook)
    return workbook


def _options(book: Book, faults: Faults) -> OptionSheet:
    table = None
    if "optimization_parameters" in book or not book.is_oldest_output:
        with faults.collecting():
            table = book["optimization_parameters"]
    return OptionSheet(f"{book.name}, sheet optimization_parameters", table, faults)


def _oldest_simulation_times(book: Book, faults: Faults) -> tuple[float, ...]:
    """The row of the simulation_times sheet or, in an output, the headings of its curves."""
    with faults.collecting():
        for sheet in ("simulation_times", curves_sheet("wt")):
            if sheet in book:
                row = book[sheet].numbers[0]
                return tuple(sorted(set(row[(row >= 0) & (row < float("inf"))].tolist())))
    return ()


def _conditions(book: Book, options: OptionSheet, network: Network, faults: Faults) -> tuple[Condition, ...]:
    present = book.strains(network.genes)
    # GRNsight lists sheets here, those of results too.
    listed_sheets = options.texts("Strain")
    strains = [_DATA_SHEET.sub("", name) for name in listed_sheets if not _RESULT_SHEET.search(name)]
    if results := list(filter(_RESULT_SHEET.search, listed_sheets)):
        notices.warning(
            f"{options.name}: Strain lists sheets of results, which hold no data: {listing(results)}."
        )
    if not strains:
        strains = present
        if not strains:
            faults.add(f"{book.name} has no data. Add a sheet named wt{DATA_SUFFIX}.")
        elif not book.is_oldest:
            notices.warning(f"{options.name} lists no Strain, so all were used: {listing(strains)}.")
    if twice := [strains[index] for index in repeats(strains)]:
        faults.add(f"{options.name}: Strain lists {listing(twice)} twice. Keep one.")
    if long := [strain for strain in strains if len(strain) > _LONGEST_STRAIN]:
        faults.add(
            f"{options.name}: shorten the strain name {listing(long)} to {_LONGEST_STRAIN} characters, "
            "so that Excel can name its sheets."
        )
    if unused := [strain for strain in present if Spellings(strains).find(strain) is None]:
        notices.warning(
            f"{options.name}: Strain does not list {listing(unused)}, so those data were left out."
        )
    listed = options.times("expression_timepoints")
    conditions = []
    for strain in strains:
        with faults.collecting():
            times, values = read_time_course(book[strain + DATA_SUFFIX], network.genes, listed)
            conditions.append(Condition(strain, times, values, _deleted(strain, network)))
            _note_gaps(book, conditions[-1], network)
    return tuple(conditions)


def _note_gaps(book: Book, strain: Condition, network: Network) -> None:
    gaps = [
        f"{gene} at {strain.replicates.times[at]:g}"
        for gene, counts in zip(network.genes, strain.replicates.count.tolist(), strict=True)
        for at, count in enumerate(counts)
        if not count and gene not in strain.deleted
    ]
    if gaps:
        notices.warning(f"{book.name}: strain {strain.name} has no value for {listing(gaps)}.")


def _deleted(strain: str, network: Network) -> tuple[str, ...]:
    """Strain dcin5 lacks CIN5."""
    if strain.casefold() == "wt":
        return ()
    if gene := Spellings(network.genes).find(strain[1:]):
        return (gene,)
    notices.warning(
        f"Strain {strain} is modelled as wild type, because the network has no gene {strain[1:].upper()}."
        f"{suggestion(strain[1:], network.genes)}"
    )
    return ()


def _starts(
    book: Book, network: Network, kinetics: str, settings: WorkbookSettings, faults: Faults
) -> tuple[Parameter, ...]:
    sheets: dict[str, Kind] = {"degradation_rates": DEGRADATION, "production_rates": PRODUCTION}
    sheets["network_weights"] = WEIGHT
    if kinetics in WITH_THRESHOLDS and ("threshold_b" in book or not book.is_oldest_output):
        sheets["threshold_b"] = THRESHOLD
    held: dict[str, bool] = {
        DEGRADATION: True,
        PRODUCTION: settings.fix_production,
        THRESHOLD: settings.fix_thresholds,
    }
    # Values that are only where a search starts may be missing.
    optional = {kind for kind in sheets.values() if settings.estimate and not held.get(kind)}
    if absent := [sheet for sheet, kind in sheets.items() if kind in optional and sheet not in book]:
        notices.warning(f"{book.name} has no sheet {listing(absent)}, so the fit starts from its own values.")
    present = {sheet: kind for sheet, kind in sheets.items() if sheet not in absent}
    found = _values(book, present, network, faults, optional)
    return tuple(replace(parameter, fixed=held.get(parameter.kind, False)) for parameter in found)


def _stored(book: Book, network: Network, kinetics: str, faults: Faults) -> tuple[Parameter, ...]:
    sheets: dict[str, Kind] = {
        "network_optimized_weights": WEIGHT,
        "optimized_production_rates": PRODUCTION,
    }
    if kinetics in WITH_THRESHOLDS:
        sheets["optimized_threshold_b"] = THRESHOLD
    found = _values(book, {sheet: kind for sheet, kind in sheets.items() if sheet in book}, network, faults)
    # A gene with no regulator keeps its starting threshold. GRNmap wrote 0 here, or even its P.
    return tuple(one for one in found if one.kind != THRESHOLD or network.regulators[one.gene or ""])


def _values(
    book: Book, sheets: dict[str, Kind], network: Network, faults: Faults, optional: Collection[Kind] = ()
) -> list[Parameter]:
    found: list[Parameter] = []
    for sheet, kind in sheets.items():
        with faults.collecting():
            table = book[sheet]
            found += (
                read_weights(table, network)
                if kind == WEIGHT
                else read_gene_values(table, kind, network.genes, optional=kind in optional)
            )
    return found


def _curves(book: Book, data: Expression) -> tuple[Condition, ...]:
    found = []
    for strain in data.conditions:
        if (sheet := curves_sheet(strain.name)) in book:
            try:
                times, values = read_time_course(book[sheet], data.genes, ())
                found.append(replace(strain, times=times, values=values))
            except InputError as error:
                notices.warning(f"{error.faults[0]} These curves were not used to check the stored values.")
    return tuple(found)


def _note_differences(book: Workbook) -> None:
    """Say where a user of GRNmap might expect something else."""
    study, settings = book.study, book.settings
    if study.alpha is None:
        notices.warning(
            f"{book.name} does not record its alpha, so a new fit takes --alpha or the usual one."
        )
    elif settings.alpha is None:
        notices.warning(f"{book.name} sets no alpha, so there is no penalty, as in GRNmap.")
    elif book.is_oldest:
        notices.warning(
            f"{book.name} has the oldest layout. Its alpha is applied as in GRNmap 1.10, to mean squares. "
            f"For the plain sums of Dahlquist et al. (2015), add --objective paper --alpha {study.alpha:g}."
        )
    if settings.fix_thresholds and any(start.value for start in study.parameters if start.kind == THRESHOLD):
        notices.warning(
            f"{book.name}: thresholds are held at the values in threshold_b. GRNmap would hold them at 0."
        )
    starts = {start.label: start.value for start in study.parameters}
    if not settings.estimate and any(found.value != starts.get(found.label) for found in book.stored):
        notices.warning(
            f"{book.name}: the values in its optimized sheets are the ones simulated. "
            "To simulate its starting values, as GRNmap would, delete those sheets."
        )
