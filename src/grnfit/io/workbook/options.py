"""The optimization_parameters sheet: a key in the first column, its values to the right."""

import numpy as np

from grnfit.errors import Faults, notices, suggestion
from grnfit.io.names import Spellings, name_key
from grnfit.io.parameters import switches
from grnfit.io.tables import Table
from grnfit.io.workbook.settings import Limits

_KEYS = (
    *("alpha", "kk_max", "MaxIter", "MaxFunEval", "TolFun", "TolX", "production_function", "L_curve"),
    *("estimate_params", "make_graphs", "fix_P", "fix_b", "expression_timepoints", "Strain"),
    *("simulation_timepoints", "species", "taxon_id", "Sigmoid"),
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
_IGNORED_KEYS = {"optimization_parameter", "workbooktype", "sheet", "deletion", "b_or_tau"}
_KINETICS = {"sigmoid": "sigmoid", "mm": "michaelis-menten"}


class Options:
    """The sheet's values by key. Those that are at fault are reported, and read as if absent."""

    def __init__(self, table: Table, faults: Faults) -> None:
        self.name = table.name
        self._faults = faults
        self._rows: dict[str, Table] = {}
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
        written = self.text("production_function")
        if written is None:
            return _KINETICS["sigmoid" if self.switch("Sigmoid", default=True) else "mm"]
        if written.casefold() not in _KINETICS:
            problem = "production_function is '{cell}'. Write Sigmoid or MM."
            self._rows["production_function"].report(self._faults, [(0, 0)], problem)
        return _KINETICS.get(written.casefold(), "sigmoid")

    def limits(self) -> Limits:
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
