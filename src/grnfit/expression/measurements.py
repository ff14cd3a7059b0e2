"""Expression values, by condition, gene and sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast, get_args

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.errors import InputError
from grnfit.scales import LOG2_RATIO, Scale

Baseline = Literal["own", "wild-type"]


def checked_baseline(baseline: str | None) -> Baseline | None:
    if baseline not in (None, *get_args(Baseline)):
        raise InputError(f"Unknown baseline '{baseline}'. Use --baseline own or --baseline wild-type.")
    return cast(Baseline | None, baseline)


@dataclass(frozen=True, eq=False)
class Replicates:
    """A condition's values reduced to what least squares needs. Arrays are genes x distinct times."""

    times: Floats
    count: Ints
    mean: Floats  # 0 where there is no value
    scatter: Floats  # the sum of squared deviations from the mean


@dataclass(frozen=True, eq=False)
class Condition:
    """One time course. Samples that share a time are replicates; they may come in any order."""

    name: str
    times: Floats  # one per sample
    values: Floats  # genes x samples, NaN where missing
    deleted: tuple[str, ...] = ()
    stimulus: tuple[float, float] | None = None  # the window in which a perturbation acts
    baseline: Baseline = "own"  # whose time 0 the ratios are against
    samples: tuple[str, ...] = ()  # their names, where samples with no time are not replicates

    @cached_property
    def replicates(self) -> Replicates:
        order = np.argsort(self.times, kind="stable")
        times, first, sizes = np.unique(self.times[order], return_index=True, return_counts=True)
        values = self.values[:, order]
        seen = ~np.isnan(values)
        count = np.add.reduceat(seen.astype(np.int64), first, axis=1)
        mean = np.add.reduceat(np.where(seen, values, 0.0), first, axis=1) / np.maximum(count, 1)
        deviations = np.where(seen, values - np.repeat(mean, sizes, axis=1), 0.0)
        return Replicates(times, count, mean, np.add.reduceat(deviations**2, first, axis=1))


@dataclass(frozen=True, eq=False)
class Expression:
    """Measurements of the same genes in one or more conditions."""

    genes: tuple[str, ...]
    conditions: tuple[Condition, ...]
    scale: Scale = LOG2_RATIO
    time_unit: str | None = None  # where the input states one

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", Scale.named(self.scale))  # users give its name

    @property
    def typical_rate(self) -> float:
        """A rate that the sampling can see: its lifetime is the geometric mean of a step and the span."""
        grids = [np.union1d(0.0, series.times[np.isfinite(series.times)]) for series in self.conditions]
        grids = [grid for grid in grids if grid.size > 1]
        if not grids:
            return 1.0
        step, span = np.median([np.median(np.diff(grid)) for grid in grids]), max(grid[-1] for grid in grids)
        return float(1.0 / np.sqrt(step * span))

    def for_genes(self, genes: Sequence[str]) -> "Expression":
        """The rows of these genes, in this order. A gene that was not measured gets a row of NaN."""
        position = {gene: row for row, gene in enumerate(self.genes)}
        rows = np.array([position.get(gene, -1) for gene in genes], dtype=np.int64)
        conditions = tuple(
            replace(condition, values=np.where(rows[:, None] >= 0, condition.values[rows], np.nan))
            for condition in self.conditions
        )
        return replace(self, genes=tuple(genes), conditions=conditions)
