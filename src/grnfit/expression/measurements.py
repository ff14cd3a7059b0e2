"""Expression values, by condition, gene and sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Literal

import numpy as np

from grnfit.expression.scales import LOG2_RATIO, OWN, Baseline, Scale
from grnfit.numerics import Flags, Floats, Ints


def interpolation(wanted: Floats, known: Floats) -> Floats:
    """Wanted times x known ones. A row is empty for a time outside those that are known."""
    weights, timed = np.equal.outer(wanted, known) * 1.0, np.isfinite(known)
    for index, unit in enumerate(np.eye(timed.sum())):
        weights[:, index] = np.interp(wanted, known[timed], unit, left=0.0, right=0.0)
    return weights


@dataclass(frozen=True)
class Forced:
    """A gene whose level the experimenter sets, so that its own regulators do not."""

    gene: str
    how: Literal["overexpressed", "induced", "knocked down"]
    fold: float | None = None  # of the wild type's resting level; with none, it is as measured

    @property
    def direction(self) -> int:
        return -1 if self.how == "knocked down" else 1

    @property
    def sudden(self) -> bool:
        """It begins at time 0, whenever deletions do."""
        return self.how == "induced"

    def __str__(self) -> str:
        return f"{self.gene} {self.how}" + (f" to {self.fold:g} times its level" if self.fold else "")


@dataclass(frozen=True, eq=False)
class Replicates:
    """The sufficient statistics of a condition's replicates, as genes x distinct times."""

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
    baseline: Baseline = OWN  # whose time 0 the ratios are against
    samples: tuple[str, ...] = ()  # their names, where samples with no time are not replicates
    forced: tuple[Forced, ...] = ()
    treatment: str = ""  # conditions with the same one share the strengths of their stimulus
    control: str = ""  # the condition that it is compared with, time for time
    corrected_by: str = ""  # the control whose change has been taken out of the values
    batches: tuple[tuple[str, ...], ...] = ()  # of each sample, until they are taken out of the values
    sample_names: tuple[str, ...] = ()  # where the input has them
    baseline_stated: bool = False  # the user chose it
    # Distinct times x independent sources: the error that taking out batches left in each mean, in SDs.
    batch_errors: Floats | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "baseline", Baseline.named(self.baseline))  # users give its name
        if np.asarray(self.values).dtype.kind in "iu":  # which cannot hold NaN or infinity
            object.__setattr__(self, "values", np.asarray(self.values, float))

    @cached_property
    def is_course(self) -> bool:
        """Whether any sample has a time. Steady states have none."""
        return bool(np.isfinite(self.times).any())

    @property
    def forced_genes(self) -> tuple[str, ...]:
        return tuple(one.gene for one in self.forced)

    @property
    def perturbed(self) -> tuple[str, ...]:
        """The genes that are deleted or forced. A wild type has none."""
        return (*self.deleted, *self.forced_genes)

    def same_strain(self, other: "Condition") -> bool:
        return (set(self.deleted), set(self.forced)) == (set(other.deleted), set(other.forced))

    def starting_from(self, other: "Condition") -> "Condition":
        """With the other's earliest samples as its own time 0."""
        first = np.flatnonzero(other.times == other.times.min())
        return replace(
            self,
            times=np.append(np.zeros(first.size), self.times),
            values=np.hstack([other.values[:, first], self.values]),
            batches=(*(other.batches[at] for at in first if other.batches), *self.batches),
            sample_names=(
                *(other.sample_names[at] for at in first if other.sample_names),
                *self.sample_names,
            ),
        )

    def at(self, time: float) -> Replicates:
        """The replicates of one time alone, which cost little in a large table."""
        return Condition(
            self.name, self.times[self.times == time], self.values[:, self.times == time]
        ).replicates

    @cached_property
    def replicates(self) -> Replicates:
        order = np.argsort(self.times, kind="stable")
        times, first, sizes = np.unique(self.times[order], return_index=True, return_counts=True)
        values = self.values[:, order]
        seen = ~np.isnan(values)
        count = np.add.reduceat(seen.astype(np.int64), first, axis=1)
        mean = np.add.reduceat(np.where(seen, values, 0.0), first, axis=1) / np.maximum(count, 1)
        deviations = np.where(seen, values - np.repeat(mean, sizes, axis=1), 0.0)
        scatter = np.add.reduceat(deviations**2, first, axis=1)
        # Equal values have no scatter, though rounding in their mean leaves a trace of one.
        return Replicates(times, count, mean, scatter * (scatter > count * (1e-13 * mean) ** 2))


@dataclass(frozen=True, eq=False)
class Expression:
    """Measurements of the same genes in one or more conditions."""

    genes: tuple[str, ...]
    conditions: tuple[Condition, ...]
    scale: Scale = LOG2_RATIO
    time_unit: str | None = None  # where the input states one
    spent_freedom: int = 0  # the replicates' degrees of freedom that went into correcting the values
    imbalance: float = 1.0  # the factor by which their variance was raised, for unbalanced batches

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", Scale.named(self.scale))  # users give its name

    @property
    def courses(self) -> list[Condition]:
        return [series for series in self.conditions if series.is_course]

    @property
    def steps(self) -> Floats:
        """The gaps between successive times of every course, counted from time 0."""
        grids = (np.union1d(0.0, series.times[np.isfinite(series.times)]) for series in self.conditions)
        return np.concatenate([np.diff(grid) for grid in grids])

    def against_own_start(self, series: Condition) -> bool:
        """Whether its values are ratios to its own time 0, which hide how the strain differed then."""
        return self.scale.relative and series.baseline.own

    def starts_at_zero(self, series: Condition) -> bool:
        """Whether its values are ratios to the state that it had at time 0."""
        return self.scale.relative and (series.baseline.own or not series.perturbed)

    def is_deleted(self, series: Condition) -> Flags:
        """Per gene."""
        return np.isin(self.genes, series.deleted) if series.deleted else np.zeros(len(self.genes), bool)

    def transformed(self, change: Callable[[Condition], Floats]) -> "Expression":
        """The same samples, with the values that `change` gives each condition."""
        return replace(self, conditions=tuple(replace(one, values=change(one)) for one in self.conditions))

    def without_perturbed(self) -> "Expression":
        """Without the values of each strain's deleted and forced genes, which no regulator has set."""
        return self.transformed(
            lambda one: (
                np.where(np.isin(self.genes, one.perturbed)[:, None], np.nan, one.values)
                if one.perturbed
                else one.values
            )
        )

    @property
    def span(self) -> float:
        """The end of the longest course."""
        return max((float(one.times[np.isfinite(one.times)].max()) for one in self.courses), default=0.0)

    @cached_property
    def typical_rate(self) -> float:
        """A rate that the sampling can see: its lifetime is the geometric mean of a step and the span."""
        grids = (sorted({0.0, *series.times.tolist()} - {np.inf}) for series in self.courses)
        steps = [median(end - start for start, end in pairwise(grid)) for grid in grids if len(grid) > 1]
        return float(1.0 / np.sqrt(median(steps) * self.span)) if steps else 1.0

    @property
    def time_label(self) -> str:
        return f"time ({self.time_unit})" if self.time_unit else "time"

    @property
    def unit_column(self) -> dict[str, str]:
        """What ends a table of times or rates, where the unit is known."""
        return {"time_unit": self.time_unit} if self.time_unit else {}

    @cached_property
    def originals(self) -> Ints:
        """For each sample of all conditions, its first use: several may start from the same time 0."""
        first: dict[bytes, tuple[str, int]] = {}
        found: list[int] = []
        for series in self.conditions:
            for time, values in zip(series.times.tolist(), series.values.T, strict=True):
                here = series.name, len(found)
                telling = time == 0 and np.count_nonzero(np.nan_to_num(values)) > 1
                owner, place = first.setdefault(values.tobytes(), here) if telling else here
                found.append(len(found) if owner == series.name else place)
        return np.array(found, dtype=np.int64)

    @cached_property
    def borrowed_starts(self) -> tuple[bool, ...]:
        """Per condition: whether its time 0 only repeats another's, and so says nothing new of the noise."""
        copied = self.originals != np.arange(self.originals.size)
        parts = np.split(copied, np.cumsum([series.times.size for series in self.conditions])[:-1])
        return tuple(
            bool(part.any() and part[series.times == 0].all())
            for part, series in zip(parts, self.conditions, strict=True)
        )

    def for_genes(self, genes: Sequence[str]) -> "Expression":
        """The rows of these genes, in this order. A gene that was not measured gets a row of NaN."""
        position = {gene: row for row, gene in enumerate(self.genes)}
        rows = np.array([position.get(gene, -1) for gene in genes], dtype=np.int64)
        cut = self.transformed(lambda series: series.values[rows].astype(float, copy=False))
        for series in cut.conditions:
            series.values[rows < 0] = np.nan
        return replace(cut, genes=tuple(genes))
