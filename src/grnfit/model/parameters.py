"""The parameter table: a row per weight or rate, which every method reads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from grnfit.errors import Faults, InputError
from grnfit.expression.parameters import DEGRADATION, STIMULUS, WEIGHT, Kind, Parameter
from grnfit.numerics import Flags, Floats, Ints, Names

# What an array's axis runs over. `Problem` converts between values and a point, and `System` the rest.
GeneNumbers = Ints  # places in the network's genes
ByGene = Floats
Rows = Ints  # of the parameter table
Values = Floats  # one for each row
Unknowns = Ints  # the free rows, in the solver's order
ByUnknown = Floats
Point = Floats  # a value for each unknown, logged where the problem says so


def among(names: Sequence[str] | Names, chosen: Iterable[str]) -> Flags:
    """`np.isin` for names, which it would sort."""
    listed = names.tolist() if isinstance(names, np.ndarray) else names
    return np.fromiter(map(set(chosen).__contains__, listed), bool, len(listed))


@dataclass(frozen=True, eq=False)
class ParameterTable:
    """The table of parameters. For a weight, `gene` is the target. An empty `condition` stands for all."""

    kind: Names
    gene: Names
    regulator: Names
    condition: Names
    value: Floats  # the start, or the value at which it is held
    lower: Floats
    upper: Floats
    free: Flags
    prior_mean: Floats  # NaN leaves it to the objective

    @classmethod
    def rows(
        cls,
        kind: str,
        genes: Iterable[str],
        value: float | Floats,
        *,
        regulator: str | list[str] = "",
        condition: str = "",
        lower: float | Floats = -np.inf,
        upper: float | Floats = np.inf,
        free: bool | Flags = True,
    ) -> "ParameterTable":
        """A row of one kind for each gene."""
        gene = np.array(list(genes), dtype=str)
        columns: list[Any] = [np.array(kind), gene, np.array(regulator, str), np.array(condition)]
        columns += [
            *(np.array(one, float) for one in (value, lower, upper)),
            np.array(free),
            np.array(np.nan),
        ]
        return cls(*(column if column.ndim else column.repeat(gene.size) for column in columns))

    @classmethod
    def join(cls, tables: list["ParameterTable"]) -> "ParameterTable":
        return cls(
            *(np.concatenate([getattr(table, field.name) for table in tables]) for field in fields(cls))
        )

    def select(self, rows: Flags | Ints) -> "ParameterTable":
        return ParameterTable(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.kind)

    def name(self, row: int) -> str:
        """The row as people say it, such as 'weight RAP1 -> RPH1' or 'production RPH1'."""
        return Parameter(self.kind[row], self.gene[row], self.regulator[row], self.condition[row]).label

    def of_kind(self, kind: str) -> Rows:
        return np.flatnonzero(self.kind == kind)

    def by_kind(self, ask: Callable[[Kind], Any]) -> Any:
        """What each row's kind answers."""
        return np.array([ask(kind) for kind in Kind.all()])[self._kind_numbers]

    @cached_property
    def _kind_numbers(self) -> Ints:
        return np.argmax(self.kind[:, None] == np.array(Kind.all()), axis=1)

    @property
    def driven(self) -> list[str]:
        """The genes that have an input, once for each."""
        return self.gene[self.by_kind(lambda kind: kind.drives)].tolist()

    @property
    def stimulated(self) -> list[str]:
        """The genes that the user named as those on which a stimulus acts."""
        return self.gene[(self.kind == STIMULUS) & (self.condition == "")].tolist()

    @property
    def known_rates(self) -> dict[str, float]:
        """The degradation rates that are held, by gene."""
        held = (self.kind == DEGRADATION) & ~self.free
        return dict(zip(self.gene[held].tolist(), self.value[held].tolist(), strict=True))

    @property
    def signed(self) -> Flags:
        """Free weights whose bounds allow one sign only."""
        return (self.kind == WEIGHT) & self.free & ((self.lower >= 0) | (self.upper <= 0))

    @cached_property
    def _rows_by_gene(self) -> dict[str, dict[str, list[int]]]:
        """By kind, for those that have been asked for."""
        return {}

    def _rows_of(self, kind: str, gene: str) -> list[int]:
        if kind not in self._rows_by_gene:
            rows, found = self.of_kind(kind), defaultdict(list)
            for row, name in zip(rows.tolist(), self.gene[rows].tolist(), strict=True):
                found[name].append(row)
            self._rows_by_gene[kind] = found
        return self._rows_by_gene[kind].get(gene, [])

    def matching(self, setting: Parameter) -> list[int]:
        kind, gene = setting.kind, setting.gene
        rows = self.of_kind(kind).tolist() if gene is None else self._rows_of(kind, gene)
        if setting.regulator is None and setting.condition is None:
            return rows
        return [
            row
            for row in rows
            if setting.regulator in (None, self.regulator[row])
            and setting.condition in (None, self.condition[row])
        ]

    def with_settings(self, settings: Iterable[Parameter]) -> "ParameterTable":
        """The table as the user wants it. A default bound gives way to a value that is held beyond it."""
        changed = ("value", "lower", "upper", "free", "prior_mean")
        columns = {name: getattr(self, name).copy() for name in changed}
        faults = Faults()
        for setting in settings:
            rows = self.matching(setting)
            with faults.collecting():
                Kind.named(setting.kind)
                if not rows and (setting.gene or setting.regulator or setting.condition):
                    faults.add(f"The model has no parameter '{setting.label}'.")
            for name in changed:
                given = setting.fixed if name == "free" else getattr(setting, name)
                for row in rows if given is not None else ():
                    columns[name][row] = not given if name == "free" else given
        faults.raise_if_any()
        pinched = columns["free"] & (columns["lower"] == columns["upper"])
        columns["value"][pinched], columns["free"][pinched] = columns["lower"][pinched], False
        return replace(self, **columns)

    def check(self, additive: bool) -> None:
        """Refuse values and bounds that the model cannot take."""
        rate = self.by_kind(lambda kind: kind.positive(additive))
        problems = {
            "has a lower bound above its upper bound": self.free & ~(self.lower <= self.upper),
            "needs a finite value": ~np.isfinite(self.value),
            "cannot be negative": rate & ((self.value < 0) | (self.upper < 0) | (self.prior_mean < 0)),
            "must be above zero": (self.kind == DEGRADATION) & (self.value == 0),
        }
        faults = [
            f"The parameter '{self.name(row)}' {problem}."
            for problem, rows in problems.items()
            for row in np.flatnonzero(rows).tolist()
        ]
        if faults:
            raise InputError(*faults)
