"""A workbook in GRNmap's current layout, as a `Study` and the settings that go with it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.estimation.study import Study
from grnfit.expression import Condition, Expression
from grnfit.io.names import Spellings, repeats
from grnfit.io.tables import Table
from grnfit.io.tables.files import checksum, read_bytes
from grnfit.io.tables.spreadsheets import Spreadsheet, is_spreadsheet
from grnfit.io.workbook.options import Options
from grnfit.io.workbook.settings import WorkbookSettings
from grnfit.io.workbook.sheets import read_gene_values, read_network_sheet, read_time_course, read_weights
from grnfit.model import Kind, Parameter
from grnfit.network import Network

EXPRESSION_SUFFIX = "_log2_expression"


@dataclass(frozen=True)
class Workbook:
    study: Study
    stored: tuple[Parameter, ...]  # the optimised values of an output workbook, to apply after the study's
    settings: WorkbookSettings


class _Sheets:
    """Sheets by name, whatever its case and spaces."""

    def __init__(self, path: Path) -> None:
        content = read_bytes(path)
        if not is_spreadsheet(content):
            raise InputError(f"{path} is not an Excel workbook. Give tables with --network and --expression.")
        self.book = Spreadsheet(str(path), content)
        self._names = Spellings(self.book.sheets)

    def __contains__(self, name: str) -> bool:
        return self._names.find(name) is not None

    def __getitem__(self, name: str) -> Table:
        sheet = self._names.find(name)
        if sheet is None:
            raise InputError(
                f"{self.book.name} has no sheet named {name}. Its sheets: {listing(self.book.sheets, 20)}."
            )
        table = self.book.table(sheet)
        if not len(table):
            raise InputError(f"{table.name} is empty.")
        return table

    @property
    def strains(self) -> list[str]:
        names = [sheet.strip() for sheet in self.book.sheets]
        return [
            name[: -len(EXPRESSION_SUFFIX)] for name in names if name.casefold().endswith(EXPRESSION_SUFFIX)
        ]


def read_workbook(path: str | os.PathLike[str]) -> Workbook:
    """Read a GRNmap input or output workbook. Genes are matched by name and times by value."""
    path = Path(path).expanduser()
    sheets = _Sheets(path)
    if not sheets.strains and ("network_b" in sheets or "log2_concentrations" in sheets):
        raise InputError(
            f"{path} has the layout of GRNmap before version 1.4, which grnfit does not read. "
            f"Give each sheet one column of gene names, and name the data sheets <strain>{EXPRESSION_SUFFIX}."
        )
    faults = Faults()
    network = options = None
    with faults.collecting():
        network = read_network_sheet(sheets["network"])
    with faults.collecting():
        options = Options(sheets["optimization_parameters"], faults)
    if network is None or options is None:
        raise InputError(*faults.found)

    kinetics, alpha = options.kinetics(), options.number("alpha")
    fix_production, fix_thresholds = (
        options.switch("fix_P", default=False),
        options.switch("fix_b", default=False),
    )
    parameters = _starts(sheets, network, kinetics, faults)
    held = {"degradation": True, "production": fix_production, "threshold": fix_thresholds, "weight": False}
    workbook = Workbook(
        Study(
            network,
            Expression(network.genes, _conditions(sheets, options, network, faults)),
            tuple(replace(parameter, fixed=held[parameter.kind]) for parameter in parameters),
            kinetics=kinetics,
            objective="grnmap",
            alpha=alpha or 0.0,
            simulation_times=options.times("simulation_timepoints"),
            checksums=(checksum(path),),
        ),
        _stored(sheets, network, kinetics, faults),
        WorkbookSettings(
            name=path.stem,
            estimate=options.switch("estimate_params", default=True),
            l_curve=options.switch("L_curve", default=False),
            make_graphs=options.switch("make_graphs", default=True),
            fix_production=fix_production,
            fix_thresholds=fix_thresholds,
            limits=options.limits(),
            species=options.text("species"),
            taxon_id=options.text("taxon_id"),
        ),
    )
    faults.raise_if_any()
    if alpha is None:
        notices.warning(f"{options.name} sets no alpha, so there is no penalty, as in GRNmap.")
    if fix_thresholds and any(parameter.value for parameter in parameters if parameter.kind == "threshold"):
        notices.warning(
            f"{path}: thresholds are held at the values in threshold_b. GRNmap would hold them at 0."
        )
    return workbook


def _conditions(sheets: _Sheets, options: Options, network: Network, faults: Faults) -> tuple[Condition, ...]:
    strains = options.texts("Strain")
    if not strains:
        strains = sheets.strains
        if not strains:
            faults.add(f"{sheets.book.name} has no data. Add a sheet named wt{EXPRESSION_SUFFIX}.")
        else:
            notices.warning(f"{options.name} lists no Strain, so all were used: {listing(strains)}.")
    if twice := [strains[index] for index in repeats(strains)]:
        faults.add(f"{options.name}: Strain lists {listing(twice)} twice. Keep one.")
    if unused := [strain for strain in sheets.strains if Spellings(strains).find(strain) is None]:
        notices.warning(
            f"{options.name}: Strain does not list {listing(unused)}, so those data were left out."
        )
    listed = options.times("expression_timepoints")
    conditions = []
    for strain in strains:
        with faults.collecting():
            times, values = read_time_course(sheets[strain + EXPRESSION_SUFFIX], network.genes, listed)
            conditions.append(Condition(strain, times, values, _deleted(strain, network)))
    return tuple(conditions)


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


def _starts(sheets: _Sheets, network: Network, kinetics: str, faults: Faults) -> list[Parameter]:
    genes = network.genes
    found: list[Parameter] = []
    with faults.collecting():
        found += _per_gene(
            "degradation", network, read_gene_values(sheets["degradation_rates"], genes, "positive")
        )
    with faults.collecting():
        found += _per_gene(
            "production", network, read_gene_values(sheets["production_rates"], genes, "not negative")
        )
    with faults.collecting():
        found += _weights(sheets["network_weights"], network)
    if kinetics == "sigmoid":
        with faults.collecting():
            found += _per_gene("threshold", network, read_gene_values(sheets["threshold_b"], genes))
    return found


def _stored(sheets: _Sheets, network: Network, kinetics: str, faults: Faults) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    with faults.collecting():
        if "network_optimized_weights" in sheets:
            found += _weights(sheets["network_optimized_weights"], network)
    with faults.collecting():
        if "optimized_production_rates" in sheets:
            rates = read_gene_values(sheets["optimized_production_rates"], network.genes)
            found += _per_gene("production", network, rates)
    with faults.collecting():
        if "optimized_threshold_b" in sheets and kinetics == "sigmoid":
            written = zip(
                network.genes, read_gene_values(sheets["optimized_threshold_b"], network.genes), strict=True
            )
            # Some releases wrote the production rate here for a gene that has no regulator.
            found += _per_gene(
                "threshold", network, [b if network.regulators[gene] else 0.0 for gene, b in written]
            )
    return tuple(found)


def _per_gene(kind: Kind, network: Network, values: list[float]) -> list[Parameter]:
    return [Parameter(kind, gene, value=value) for gene, value in zip(network.genes, values, strict=True)]


def _weights(table: Table, network: Network) -> list[Parameter]:
    weights = zip(network.edges, read_weights(table, network), strict=True)
    return [Parameter("weight", target, regulator, value=weight) for (regulator, target), weight in weights]
