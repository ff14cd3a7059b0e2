"""An experiment's design: which samples are replicates, and what each group of them is compared with."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from grnfit.errors import Faults, InputError, listing
from grnfit.expression.measurements import Condition, Expression, Replicates, interpolation
from grnfit.expression.noise import SumsOfSquares, shows_noise
from grnfit.expression.profiles import profiles
from grnfit.numerics import Flags, Floats, Ints

# Of time 0's squared means over what chance gives. Beyond the second, subtracting removes more than it adds.
_BY_CONSTRUCTION, _WORTH_SUBTRACTING = 1e-3, 2.0
_BEYOND_CHANCE = 1e-3


def origin(data: Expression, series: Condition) -> Condition | None:
    """The condition from whose start a series' changes are counted, if the data single one out."""
    if series.baseline.own or not series.deleted:
        return series
    wild_types = [other for other in data.conditions if not other.deleted]
    return wild_types[0] if len(wild_types) == 1 else None


def required_origins(data: Expression) -> list[Condition]:
    """Each condition's `origin`, which must have samples at time 0."""
    faults, found = Faults(), [origin(data, series) for series in data.conditions]
    for start in found:
        if start is None:
            others = listing(other.name for other in data.conditions if not other.deleted)
            faults.add(
                "--baseline wild-type needs exactly one condition with no deleted gene, and the data have "
                f"{others or 'none'}. Name each mutant's gene with --deleted, or use --baseline own."
            )
        elif np.isnan(start.values[:, start.times == 0]).all():
            faults.add(
                f"Condition {start.name} has no values at time 0 to form ratios against. Count time from "
                "its first sample, or if the values are ratios already, use --scale ratio or log2-ratio."
            )
    faults.raise_if_any()
    return list(filter(None, found))


def wild_types_of(data: Expression, mutant: Condition) -> list[Condition]:
    """The conditions that differ from a mutant only in what was done to its genes."""
    return [
        other
        for other in data.conditions
        if not other.perturbed
        and bool(other.corrected_by) == bool(mutant.corrected_by)
        and (
            other.name == mutant.control
            if mutant.control
            else (other.treatment, other.stimulus) == (mutant.treatment, mutant.stimulus)
        )
    ]


def _is_shared_start(series: Condition) -> bool:
    """Whether the ratios of a series share the error of its time 0, which must then be their reference.

    They do not if that time 0 is all zeros, or if its replicates lie about 0 as independent ratios would.
    Ratios to their own mean lie far closer to 0 than that, and ratios to anything else further away.
    """
    start = series.replicates
    count, mean, scatter = start.count[:, 0], start.mean[:, 0], start.scatter[:, 0]
    if start.times[0] != 0 or not scatter.any():
        return bool(start.times[0] == 0 and mean.any())
    noise = SumsOfSquares(scatter, np.maximum(count - 1.0, 0))
    ratio = count @ mean**2 / np.count_nonzero(count) / noise.pooled
    offset = (
        ratio > _WORTH_SUBTRACTING and fdtrc(np.count_nonzero(count), noise.df.sum(), ratio) < _BEYOND_CHANCE
    )
    return bool(ratio < _BY_CONSTRUCTION or offset)


class Group(NamedTuple):
    """The replicates of one condition at one time, or one sample that has no time and no replicate."""

    series: Condition
    label: str  # under which it is shown
    time: float  # inf where it has none


@dataclass(frozen=True, eq=False)
class Experiment:
    """All measured genes on the log2 scale, in groups of replicates, each with its reference."""

    data: Expression  # logged, and with batches and controls of the same strain taken out

    @property
    def genes(self) -> tuple[str, ...]:
        return self.data.genes

    @cached_property
    def _samples(self) -> tuple[Floats, list[Group], Flags]:
        """Of each sample that has any value: the values, the group, and whether it shows the noise."""
        values, groups, noisy = profiles(self.data), list[Group](), []
        for series in self.data.conditions:
            labels = np.where(np.isinf(series.times), series.samples or series.name, series.name).tolist()
            groups += map(Group, [series] * len(labels), labels, series.times.tolist())
            noisy.append(
                shows_noise(self.data, series)[np.searchsorted(series.replicates.times, series.times)]
            )
        kept = np.flatnonzero(~np.isnan(values).all(axis=0))
        return values[:, kept], [groups[sample] for sample in kept], np.concatenate(noisy)[kept]

    @property
    def values(self) -> Floats:
        """Genes x samples, NaN where missing."""
        return self._samples[0]

    @cached_property
    def groups(self) -> list[Group]:
        """In the order of the conditions, and then of time."""
        order = {key: place for place, key in enumerate(dict.fromkeys(one[:2] for one in self._samples[1]))}
        return sorted(set(self._samples[1]), key=lambda one: (order[one[:2]], one.time))

    @cached_property
    def group(self) -> Ints:
        """Each sample's place in `groups`."""
        place = {one: index for index, one in enumerate(self.groups)}
        return np.array([place[one] for one in self._samples[1]])

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(one.label for one in self.groups)

    @cached_property
    def times(self) -> Floats:
        """Per group, and NaN where it has none."""
        return np.array([one.time if np.isfinite(one.time) else np.nan for one in self.groups])

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.group).astype(float)

    @cached_property
    def reference(self) -> Floats:
        """Groups x groups: each group's change is against this average of groups. An empty row stands for 0.

        A group is against its control at the same time, if it names one. Otherwise a time is against the
        start of its `origin`, and a lone state against the wild type, or else against all the others.
        """
        data, times = self.data, self.times
        names, found = np.array([one.series.name for one in self.groups]), np.zeros((times.size,) * 2)
        lone = np.isnan(times) | np.array([np.sum(names == name) == 1 for name in names])
        wild = lone & np.array([not one.series.perturbed for one in self.groups])
        usual = wild if wild.any() else lone if lone.sum() > 1 else np.arange(lone.size) == np.argmin(lone)
        controls = {series.control for series in data.conditions}
        for series in data.conditions:
            own, start = np.flatnonzero(names == series.name), origin(data, series)
            if series.control:
                found[np.ix_(own, names == series.control)] = _matched(
                    series, times[own], times[names == series.control]
                )
            elif series.name in controls:  # what a control does by itself is no response
                found[own, own] = 1.0
            elif not data.scale.relative:
                found[own[lone[own]]] = usual / usual.sum()
                found[own[~lone[own]], np.argmax(names == (start or series).name)] = 1.0
            elif start and _is_shared_start(start):
                found[own[~lone[own]], np.argmax(names == start.name)] = 1.0
        return found

    @cached_property
    def contrasts(self) -> Floats:
        """Groups x groups, from the groups' means to their changes."""
        return np.eye(self.sizes.size) - self.reference

    @cached_property
    def summary(self) -> Replicates:
        """Each group's count, mean and scatter. Its `times` are the groups' places."""
        return Condition("", self.group.astype(float), self.values).replicates

    @cached_property
    def means(self) -> Floats:
        """Genes x groups, NaN where a group has no value."""
        return np.where(self.summary.count > 0, self.summary.mean, np.nan)

    @cached_property
    def changes(self) -> Floats:
        """Genes x groups, NaN where either side has no value. A reference's own change is zero."""
        share = (self.summary.count > 0) @ self.reference.T
        against = self.summary.mean @ self.reference.T / np.where(share > 0, share, np.nan)
        return self.means - np.where(self.reference.any(axis=1), against, 0.0)

    @cached_property
    def residuals(self) -> Floats:
        """Genes x samples: how far each replicate lies from its group's mean."""
        return np.nan_to_num(self.values - self.means[:, self.group]) * self._samples[2]

    @cached_property
    def residual_terms(self) -> int:
        """What to divide the sum of squared `residuals` by. Correcting for batches has widened them."""
        counted = self.group[self._samples[2]]
        return counted.size - np.unique(counted).size

    @property
    def df(self) -> int:
        """Of the noise that the replicates show."""
        return max(self.residual_terms - self.data.spent_freedom, min(self.residual_terms, 1))


def _matched(series: Condition, times: Floats, control_times: Floats) -> Floats:
    weights = interpolation(times, control_times)
    if (uncovered := times[~weights.any(axis=1)]).size:
        raise InputError(
            f"{series.name} has samples at {uncovered[0]:g}, which its control {series.control} does not "
            "cover. Leave them out."
        )
    return weights
