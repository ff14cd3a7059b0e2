"""The optimization_parameters sheet: a key in the first column, its values to the right."""

from dataclasses import dataclass

import numpy as np

from grnfit.errors import Faults, notices, suggestion
from grnfit.reading.names import Spellings, name_key
from grnfit.reading.parameters import switches
from grnfit.reading.tables import Table

_KEYS = (
    *("alpha", "kk_max", "MaxIter", "MaxFunEval", "TolFun", "TolX", "production_function", "L_curve"),
    *("estimate_params", "make_graphs", "fix_P", "fix_b", "expression_timepoints", "Strain"),
    *("simulation_timepoints", "species", "taxon_id", "Sigmoid", "b_or_tau"),
)
_OLDER_KEYS = {
    "model": "production_function",
    "estimateparams": "estimate_params",
    "iestimate": "estimate_params",
    "makegraphs": "make_graphs",
    "igraph": "make_graphs",
    "time": "expression_timepoints",
    "simtime": "simulation_timepoints",
}
_IGNORED_KEYS = {"optimization_parameter", "workbooktype", "sheet", "deletion"}
KINETICS_NAMES = {"sigmoid": "Sigmoid", "michaelis-menten": "MM"}
WITH_THRESHOLDS = {"sigmoid"}


@dataclass(frozen=True)
class Limits:
    """The stopping limits that a workbook sets for GRNmap's optimiser. None where it sets none."""

    runs: int | None = None  # kk_max
    iterations: int | None = None  # MaxIter
    evaluations: int | None = None  # MaxFunEval
    objective_tolerance: float | None = None  # TolFun
    step_tolerance: float | None = None  # TolX


@dataclass(frozen=True)
class WorkbookSettings:
    """The settings of a workbook's optimization_parameters sheet."""

    name: str  # the file's name without its extension
    alpha: float | None = None  # None where the workbook sets none
    estimate: bool = True  # False asks for a simulation at the workbook's values
    l_curve: bool = False
    make_graphs: bool = True
    fix_production: bool = False
    fix_thresholds: bool = False
    limits: Limits = Limits()
    species: str | None = None
    taxon_id: str | None = None


_KINETICS = {written.casefold(): name for name, written in KINETICS_NAMES.items()}


class OptionSheet:
    """The optimization_parameters sheet, by key. Faulty values are reported, and read as if absent."""

    def __init__(self, name: str, table: Table | None, faults: Faults) -> None:
        self.name = name
        self._faults = faults
        self._rows: dict[str, Table] = {}
        if table is None:
            return
        keys = Spellings(_KEYS)
        for row, written in enumerate(table.column(0)):
            key = keys.find(written) or _OLDER_KEYS.get(name_key(written))
            cells = table.rows([row]).columns(slice(1, None))
            if key in self._rows:
                faults.add(f"{table.place(row, 0)}: {key} is set twice. Keep one.")
            elif key and cells.filled.any():
                self._rows[key] = cells.compact()
            elif not key and written and row > 0 and name_key(written) not in _IGNORED_KEYS:
                notices.warning(
                    f"{table.place(row, 0)}: ignored the key '{written}'.{suggestion(written, _KEYS)}"
                )

    def texts(self, key: str) -> list[str]:
        return self._rows[key].row(0) if key in self._rows else []

    def text(self, key: str) -> str | None:
        return next(iter(self.texts(key)), None)

    def times(self, key: str) -> tuple[float, ...]:
        return tuple(sorted(set(self._numbers(key, slice(None)))))

    def number(self, key: str) -> float | None:
        return next(iter(self._numbers(key, slice(1))), None)

    def switch(self, key: str, *, default: bool) -> bool:
        value = switches(self._rows[key], 0, self._faults)[0] if key in self._rows else None
        return default if value is None else value

    def kinetics(self) -> str:
        if not self.switch("b_or_tau", default=True):
            problem = (
                "grnfit has one threshold per gene, not per edge. Set b_or_tau to 1, and fill network_b."
            )
            self._rows["b_or_tau"].report(self._faults, [(0, 0)], problem)
        written = self.text("production_function")
        if written is None:
            return _KINETICS["sigmoid" if self.switch("Sigmoid", default=True) else "mm"]
        if written.casefold() not in _KINETICS:
            problem = "production_function is '{cell}'. Write Sigmoid or MM."
            self._rows["production_function"].report(self._faults, [(0, 0)], problem)
        return _KINETICS.get(written.casefold(), "sigmoid")

    def settings(self, name: str) -> WorkbookSettings:
        return WorkbookSettings(
            name,
            alpha=self.number("alpha"),
            estimate=self.switch("estimate_params", default=True),
            l_curve=self.switch("L_curve", default=False),
            make_graphs=self.switch("make_graphs", default=True),
            fix_production=self.switch("fix_P", default=False),
            fix_thresholds=self.switch("fix_b", default=False),
            limits=self._limits(),
            species=self.text("species"),
            taxon_id=self.text("taxon_id"),
        )

    def _limits(self) -> Limits:
        counts = map(self.number, ("kk_max", "MaxIter", "MaxFunEval"))
        runs, iterations, evaluations = (None if count is None else round(count) for count in counts)
        return Limits(runs, iterations, evaluations, self.number("TolFun"), self.number("TolX"))

    def _numbers(self, key: str, columns: slice) -> list[float]:
        if key not in self._rows:
            return []
        cells = self._rows[key].columns(columns)
        values = cells.values(self._faults, required=True)
        cells.report(self._faults, np.argwhere(values < 0), f"{key} cannot be negative.")
        return values[values >= 0].tolist()
