"""A structural equation model as a list of parameters."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import NamedTuple

from grnfit.sem.ram import RamEntries, RamLayout

Key = tuple[str, str, str]


class SemParameter(NamedTuple):
    """A row of lavaan's parameter table. `F =~ y` and `y ~ F` are the path F -> y; `a ~~ b` a covariance."""

    lhs: str
    op: str
    rhs: str
    value: float | None = None  # at which it is fixed; None if it is free
    label: str = ""  # free parameters with one label are equal
    start: float | None = None

    @property
    def free(self) -> bool:
        return self.value is None

    @property
    def key(self) -> Key:
        """The same however it is written: (source, "->", target), or (a, "~~", b) in alphabetical order."""
        if self.op == "~~":
            return (self.lhs, "~~", self.rhs) if self.lhs <= self.rhs else (self.rhs, "~~", self.lhs)
        return (self.lhs, "->", self.rhs) if self.op == "=~" else (self.rhs, "->", self.lhs)

    @property
    def is_path(self) -> bool:
        return self.op != "~~"

    @property
    def is_variance(self) -> bool:
        return self.op == "~~" and self.lhs == self.rhs

    @property
    def name(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}"


@dataclass(frozen=True)
class SemModel:
    """A structural equation model. Whatever `parameters` does not list is zero, variances too."""

    observed: tuple[str, ...]
    latents: tuple[str, ...]
    parameters: tuple[SemParameter, ...]
    covariates: tuple[str, ...] = ()  # exogenous genes, which covary freely in the baseline model too
    intercepts: bool = False  # whether the genes' means are asked for

    @classmethod
    def build(cls, parameters: Iterable[SemParameter], observed: Iterable[str]) -> "SemModel":
        """Names that are not `observed` are latent. A variable with no variance listed gets a free one."""
        parameters, observed = tuple(parameters), tuple(observed)
        names = dict.fromkeys([*observed, *(name for row in parameters for name in (row.lhs, row.rhs))])
        varied = {row.lhs for row in parameters if row.is_variance}
        variances = tuple(SemParameter(name, "~~", name) for name in names if name not in varied)
        return cls(observed, tuple(names)[len(observed) :], parameters + variances)

    def adding(self, parameter: SemParameter) -> "SemModel":
        """With this in place of any with the same key."""
        kept = (row for row in self.parameters if row.key != parameter.key)
        return replace(self, parameters=(*kept, parameter))

    def path(self, source: str, target: str) -> SemParameter:
        return free_path(source, target, self.latents)

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        return tuple(row.key for row in self.parameters)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.observed + self.latents)}

    @cached_property
    def layout(self) -> RamLayout:
        theta: dict[str | int, int] = {}  # by label
        numbers = [
            theta.setdefault(row.label or index, len(theta)) if row.value is None else -1
            for index, row in enumerate(self.parameters)
        ]
        fixed = [row.value or 0.0 for row in self.parameters]
        return RamLayout(len(self.observed), len(self.position), self.entries(self.keys), numbers, fixed)

    def entries(self, keys: Iterable[Key]) -> RamEntries:
        at = self.position
        return RamEntries.of([(at[target], at[source], op == "->") for source, op, target in keys], len(at))

    @property
    def npar(self) -> int:
        return self.layout.npar

    @property
    def df(self) -> int:
        genes = len(self.observed)
        return genes * (genes + 1) // 2 - self.npar

    @property
    def baseline_df(self) -> int:
        return comb(len(self.observed), 2) - comb(len(self.covariates), 2)


def free_path(source: str, target: str, latents: Container[str]) -> SemParameter:
    """A free path, written as a loading if it leads from a latent to a gene."""
    if source in latents and target not in latents:
        return SemParameter(source, "=~", target)
    return SemParameter(target, "~", source)
