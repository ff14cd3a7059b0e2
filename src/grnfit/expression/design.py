"""An experiment's design: which samples are replicates, and what each group of them is compared with."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from grnfit.errors import Faults, InputError, listing
from grnfit.expression.measurements import Condition, Expression, Replicates, interpolation
from grnfit.expression.noise import SumsOfSquares, shows_noise
from grnfit.expression.profiles import by_rows, without_gaps
from grnfit.numerics import Flags, Floats, Ints

# Of time 0's squared means over what chance gives. Beyond the second, subtracting removes more than it adds.
_BY_CONSTRUCTION, _WORTH_SUBTRACTING = 1e-3, 2.0
_BEYOND_CHANCE = 1e-3
_ALL = slice(None)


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


def control_weights(series: Condition, control: Condition, relative: bool) -> Floats:
    """The distinct times of a series x those of its control: linear interpolation. Ratios start from 0."""
    wanted, known = np.unique(series.times), np.unique(control.times)
    added = int(relative and 0 < known[0] < np.inf)
    weights = interpolation(wanted, known := np.append([0.0] * added, known))
    if (outside := wanted[~weights.any(axis=1)]).size:
        raise InputError(
            f"{series.name} has samples at {listing(f'{time:g}' for time in outside)}, but its control "
            f"{control.name} runs only from {known[0]:g} to {known[-1]:g}. Count the times of both from the "
            "treatment, and leave out the samples that the control does not cover."
        )
    return weights[:, added:]


def compares_responses(data: Expression, series: Condition, control: Condition) -> bool:
    """Whether a series and its control are each counted from their own time 0 before they are compared.

    Otherwise their levels are compared. That is the same if they share their samples at time 0. It is the
    default for another strain, whose difference at time 0 is an effect.
    """
    if _same_start(series, control) or not series.baseline.own or not series.times.any():
        return False
    chosen = series.baseline_stated or series.same_strain(control)
    return data.scale.relative or (chosen and series.times.min() == control.times.min() == 0)


def _same_start(one: Condition, other: Condition) -> bool:
    """Whether they have the same samples at time 0, or neither has any."""
    first, second = ({row.tobytes() for row in series.values.T[series.times == 0]} for series in (one, other))
    return first == second


def _is_shared_start(series: Condition) -> bool:
    """Whether the ratios of a series share the error of its time 0, which must then be their reference.

    They do not if that time 0 is all zeros, or if its replicates lie about 0 as independent ratios would.
    Ratios to their own mean lie far closer to 0 than that, and ratios to anything else further away.
    """
    if series.times.min() != 0:
        return False
    start = series.at(0)
    count, mean, scatter = start.count[:, 0], start.mean[:, 0], start.scatter[:, 0]
    if not scatter.any():
        return bool(mean.any())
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


class References(NamedTuple):
    """The sums of groups that changes are counted from. Groups may share one. An empty one stands for 0."""

    weights: Floats  # references x groups
    averaged: Flags  # per reference: it is a mean of states, and not a control
    of_group: Ints


@dataclass(frozen=True, eq=False)
class Experiment:
    """All measured genes on the log2 scale, in groups of replicates, each with its reference."""

    data: Expression  # logged, and with batches taken out

    @property
    def genes(self) -> tuple[str, ...]:
        return self.data.genes

    @cached_property
    def _kept(self) -> list[Flags]:
        """Per condition, the samples that have any value."""
        return [np.asarray(~np.isnan(series.values).all(axis=0)) for series in self.data.conditions]

    @cached_property
    def _samples(self) -> list[Group]:
        """The group of each sample."""
        found = list[Group]()
        for series, kept in zip(self.data.conditions, self._kept, strict=True):
            labels = np.where(np.isinf(series.times), series.samples or series.name, series.name)[kept]
            found += map(Group, [series] * len(labels), labels.tolist(), series.times[kept].tolist())
        return found

    @cached_property
    def noisy(self) -> Flags:
        """The samples that show the noise."""
        shown = (
            shows_noise(self.data, series)[np.unique(series.times, return_inverse=True)[1]]
            for series in self.data.conditions
        )
        return np.concatenate(list(shown))[np.concatenate(self._kept)]

    @cached_property
    def values(self) -> Floats:
        """Genes x samples, NaN where missing."""
        pairs = zip(self.data.conditions, self._kept, strict=True)
        parts = [one.values if kept.all() else one.values[:, kept] for one, kept in pairs]
        return np.hstack(parts) if len(parts) > 1 else parts[0]

    def by_genes(self, function: Callable[[slice], Any]) -> Any:
        """What `function` gives for all genes, a block of them at a time."""
        return by_rows(function, len(self.genes), self.group.size)

    @cached_property
    def sample_names(self) -> tuple[str, ...]:
        """As the input has them, or else by condition and number. A shared time 0 comes once for each use."""
        names = [
            name
            for one in self.data.conditions
            for name in (one.sample_names if len(one.sample_names) == one.times.size else one.samples)
            or (f"{one.name} {number + 1}" for number in range(one.times.size))
        ]
        return tuple(names[at] for at in np.flatnonzero(np.concatenate(self._kept)))

    @cached_property
    def groups(self) -> list[Group]:
        """In the order of the conditions, and then of time."""
        order = {key: place for place, key in enumerate(dict.fromkeys(one[:2] for one in self._samples))}
        return sorted(set(self._samples), key=lambda one: (order[one[:2]], one.time))

    @cached_property
    def group(self) -> Ints:
        """Each sample's place in `groups`."""
        place = {one: index for index, one in enumerate(self.groups)}
        return np.array([place[one] for one in self._samples])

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
    def references(self) -> References:
        """A group is against its control at the same time, if it names one, plus their difference at time 0
        where it `compares_responses`. What a control does by itself is no response.
        """
        names, found = np.array([one.series.name for one in self.groups]), self._starts()
        changed = {}

        def rows(groups: Ints, less_start: bool = False) -> Floats:
            return (groups[:, None] == np.arange(names.size)) - less_start * found[groups]

        # Without the samples that have no values.
        named = {
            one.name: one if kept.all() else replace(one, times=one.times[kept], values=one.values[:, kept])
            for one, kept in zip(self.data.conditions, self._kept, strict=True)
            if kept.any()
        }
        controls = {series.control for series in named.values()}
        for series in named.values():
            own = np.flatnonzero(names == series.name)
            if series.control:
                if not (control := named.get(series.control)):
                    raise InputError(f"{series.control}, the control of {series.name}, has no values.")
                responses = compares_responses(self.data, series, control)
                weights = control_weights(series, control, self.data.scale.relative)
                theirs = rows(np.flatnonzero(names == control.name), responses)
                changed[series.name] = responses * found[own] + weights @ theirs
                if self.times[own[0]] == 0 and _same_start(series, control):
                    changed[series.name][0] = rows(own[:1])[0]
            elif series.name in controls:
                changed[series.name] = rows(own)
        for name, own_rows in changed.items():
            found[names == name] = own_rows
        averaged, places = np.array([not one.series.control for one in self.groups]), dict[Any, int]()
        first = [places.setdefault((averaged[at], row.tobytes()), at) for at, row in enumerate(found)]
        distinct, of_group = np.unique(first, return_inverse=True)
        return References(found[distinct], averaged[distinct], of_group)

    def _starts(self) -> Floats:
        """Groups x groups: the references where there is no control. A time is against the start of its
        `origin`, and a lone state against the wild type, or else against all the others.
        """
        data, times = self.data, self.times
        names, found = np.array([one.series.name for one in self.groups]), np.zeros((times.size,) * 2)
        counts = Counter(names)
        lone = np.isnan(times) | np.array([counts[name] == 1 for name in names])
        wild = lone & np.array([not (one.series.perturbed or one.series.control) for one in self.groups])
        usual = wild if wild.any() else lone if lone.sum() > 1 else np.arange(lone.size) == np.argmin(lone)
        for series in data.conditions:
            own, start = np.flatnonzero(names == series.name), origin(data, series)
            if not data.scale.relative:
                found[own[lone[own]]] = usual / usual.sum()
                found[own[~lone[own]], np.argmax(names == (start or series).name)] = 1.0
            elif start and _is_shared_start(start):
                found[own[~lone[own]], np.argmax(names == start.name)] = 1.0
        return found

    @cached_property
    def compared(self) -> Flags:
        """The groups that are not their own reference."""
        weights, _, own = self.references
        return (weights[own, np.arange(own.size)] != 1) | (np.count_nonzero(weights, axis=1)[own] > 1)

    @cached_property
    def unscaled_variances(self) -> Floats:
        """Per group: the variance of its change, over that of one sample. It is c' (X'X)^-1 c of least
        squares, which is sum(c^2 / n) unless batches are unbalanced.
        """
        weights, _, own = self.references
        found = (1 - 2 * weights[own, np.arange(own.size)]) / self.sizes + np.sum(weights**2 / self.sizes, 1)[
            own
        ]
        errors = [
            one.series.batch_errors[np.searchsorted(one.series.replicates.times, one.time)]
            for one in self.groups
            if one.series.batch_errors is not None
        ]
        if len(errors) < len(self.groups):
            return found
        return (found + np.sum((errors - (weights @ errors)[own]) ** 2, axis=1)) / self.data.imbalance

    def summary(self, genes: slice = _ALL) -> Replicates:
        """Each group's count, mean and scatter. Its `times` are the groups' places."""
        return Condition("", self.group.astype(float), self.values[genes]).replicates

    @cached_property
    def _means_and_squares(self) -> tuple[Floats, Floats]:
        squares = np.zeros(len(self.genes))
        if np.array_equal(self.group, np.arange(self.group.size)):
            return self.values, squares
        noisy = np.bincount(self.group, self.noisy) > 0

        def means(genes: slice) -> Floats:
            found = self.summary(genes)
            squares[genes] = found.scatter.sum(axis=1, where=noisy)
            return np.where(found.count > 0, found.mean, np.nan)

        return self.by_genes(means), squares

    @property
    def means(self) -> Floats:
        """Genes x groups, NaN where a group has no value."""
        return self._means_and_squares[0]

    @cached_property
    def levels(self) -> Floats:
        """Each gene's mean over all samples."""
        return self.by_genes(lambda genes: np.nanmean(self.values[genes], axis=1))

    @cached_property
    def _reference_levels(self) -> Floats:
        """Genes x references. A mean of several states can do without some of them, and a control cannot."""
        weights, averaged, _ = self.references

        def levels(genes: slice) -> Floats:
            gaps = np.isnan(means := self.means[genes])
            lost, left = gaps @ np.abs(weights.T), ~gaps @ np.abs(weights.T)
            share = np.where((lost == 0) | (averaged & (left > 0)), 1 - lost, np.nan)
            return np.where(gaps, 0.0, means) @ weights.T / share

        return self.by_genes(levels)

    def changes(self, genes: slice | Ints = _ALL, groups: slice | Ints = _ALL) -> Floats:
        """Genes x groups, or one for each pair of two arrays. It is NaN where either side has no value."""
        own = self.references.of_group[groups]
        levels = (
            self._reference_levels[genes].take(own, 1)
            if isinstance(groups, slice)
            else self._reference_levels[genes, own]
        )
        return self.means[genes, groups] - levels

    def deviations(self, samples: slice | Ints) -> Floats:
        """Genes x these samples: how far each lies from its group's mean, or 0 if it is missing."""
        return without_gaps(self.values[:, samples] - self.means.take(self.group[samples], axis=1))

    @cached_property
    def residual_terms(self) -> int:
        """What to divide the squared `deviations` of the `noisy` samples by."""
        counted = self.group[self.noisy]
        return counted.size - np.unique(counted).size

    @property
    def df(self) -> int:
        """Of the noise that the replicates show."""
        return max(self.residual_terms - self.data.spent_freedom, min(self.residual_terms, 1))

    @cached_property
    def noise(self) -> SumsOfSquares:
        """Per gene, from the replicates."""
        missing = self.by_genes(lambda genes: (np.isnan(self.values[genes]) & self.noisy).sum(axis=1))
        return self.noise_of(self._means_and_squares[1], missing)

    def noise_of(self, squares: Floats, missing: Ints | int = 0) -> SumsOfSquares:
        """From sums of squared `deviations` over the `noisy` samples."""
        terms, share = np.maximum(self.residual_terms - missing, 1), self.df / self.residual_terms
        return SumsOfSquares(squares * share, np.full(squares.shape, terms * share))

    @cached_property
    def gene_variances(self) -> Floats:
        """Of one value, from the replicates, moderated toward the genes of like level as limma's trend is."""
        variance, df = self.noise.unshrunk, self.noise.df
        trend = np.ones(variance.size)
        if (varied := variance[variance > 0]).size and not self.data.scale.relative:
            from scipy.ndimage import uniform_filter1d

            order = np.argsort(self.levels, kind="stable")
            logs = np.log(np.maximum(variance, 1e-3 * np.median(varied)))
            trend[order] = np.exp(uniform_filter1d(logs[order], max(order.size // 10, 50)))
        return trend * np.nan_to_num(SumsOfSquares(variance * df / trend, df).moderated.variance)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Statistics of differential expression that another program found, as genes x contrasts."""

    genes: tuple[str, ...]
    labels: tuple[str, ...]  # of the contrasts
    changes: Floats  # log2, NaN where unknown
    errors: Floats  # their standard errors, NaN where unknown
    silent: tuple[str, ...] = ()  # listed, but shown not to be expressed. They are not among `genes`.
