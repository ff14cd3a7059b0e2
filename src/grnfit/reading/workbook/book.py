"""A workbook's sheets, under the names that any of GRNmap's layouts gives them."""

from collections.abc import Sequence
from pathlib import Path

from grnfit.errors import InputError, listing
from grnfit.reading.names import Spellings
from grnfit.reading.tables import Table, read_bytes
from grnfit.reading.tables.spreadsheets import Spreadsheet, is_spreadsheet

DATA_SUFFIX = "_log2_expression"
CURVES_SUFFIX = "_log2_optimized_expression"
LONGEST_SHEET_NAME = 31  # Excel's limit

_OLDER_NAMES = {
    "threshold_b": "network_b",
    "optimized_threshold_b": "network_optimized_b",
    "wt" + DATA_SUFFIX: "log2_concentrations",
    "wt" + CURVES_SUFFIX: "log2_optimized_concentrations",
}


class Book:
    """Sheets by their current names, whatever their case and spaces."""

    def __init__(self, path: Path) -> None:
        content = read_bytes(path)
        if not is_spreadsheet(content):
            raise InputError(f"{path} is not an Excel workbook. Give tables with --network and --expression.")
        self.name = str(path)
        self._file = Spreadsheet(self.name, content)
        self._names = Spellings(self._file.sheets)

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> Table:
        sheet = self._find(name)
        if sheet is None:
            raise InputError(
                f"{self.name} has no sheet named {name}. Its sheets: {listing(self._file.sheets, 20)}."
            )
        table = self._file.table(sheet)
        if not len(table):
            raise InputError(f"{table.name} is empty.")
        return table

    @property
    def is_oldest(self) -> bool:
        """Layout A: the wild type alone, with means in place of replicates."""
        return self._names.find("log2_concentrations") is not None

    @property
    def is_oldest_output(self) -> bool:
        """These hold no settings and no starting thresholds."""
        return self.is_oldest and "network_optimized_weights" in self

    def strains(self, genes: Sequence[str]) -> list[str]:
        """Every strain that has a sheet of data."""
        bare = Spellings(["wt", *(f"d{gene}" for gene in genes)])
        found = ["wt"] if self.is_oldest else []
        for sheet in map(str.strip, self._file.sheets):
            if sheet.casefold().endswith(DATA_SUFFIX):
                found.append(sheet[: -len(DATA_SUFFIX)])
            elif bare.find(sheet):
                found.append(sheet)
        return list(Spellings(found).names)

    def _find(self, name: str) -> str | None:
        # Layout B names a sheet of data after its strain alone.
        spellings = (name, name.removesuffix(DATA_SUFFIX), _OLDER_NAMES.get(name.casefold(), name))
        return next(filter(None, map(self._names.find, spellings)), None)


def curves_sheet(strain: str) -> str:
    """GRNmap's name for the sheet of a strain's curves, or a shorter one where Excel would refuse that."""
    usual = strain + CURVES_SUFFIX
    return usual if len(usual) <= LONGEST_SHEET_NAME else f"{strain}_log2_optimized"
