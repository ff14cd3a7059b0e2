"""The data as log2 profiles, and as changes against a reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.experiment import Condition, Expression
from grnfit.experiment.measurements import interpolation
from grnfit.numerics import Flags, Floats, Ints

_FEWEST_SAMPLES, _MOST_MISSING = 3, 0.5


@dataclass(frozen=True, eq=False)
class Profiles:
    """A group is the replicates of one condition at one time, or one sample that has no time."""

    genes: tuple[str, ...]
    values: Floats  # genes x samples, NaN where missing
    group: Ints  # per sample
    conditions: tuple[str, ...]  # per group
    times: Floats  # per group, and NaN where it has none
    reference: Floats  # groups x groups: each group's change is against this average of the groups
    repeated: Flags | bool = False  # per sample: it belongs to a time 0 that an earlier series has too
    spent: int = 0  # degrees of freedom, on batches

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.group).astype(float)

    @cached_property
    def scatter_terms(self) -> int:
        """What to divide the squares of `scatter` by."""
        own = self.group[~np.broadcast_to(self.repeated, self.group.shape)]
        return own.size - np.unique(own).size

    @property
    def freedom(self) -> int:
        """Of the noise that the replicates show."""
        return max(self.scatter_terms - self.spent, min(self.scatter_terms, 1))

    @cached_property
    def contrasts(self) -> Floats:
        """Groups x groups, from the groups' means to their changes."""
        return np.eye(self.sizes.size) - self.reference

    @cached_property
    def means(self) -> Floats:
        """Genes x groups, NaN where a group has no value."""
        order, seen = np.argsort(self.group, kind="stable"), ~np.isnan(self.values)
        first = np.searchsorted(self.group[order], np.arange(self.sizes.size))
        total, count = (
            np.add.reduceat(part[:, order] * 1.0, first, axis=1)
            for part in (np.nan_to_num(self.values), seen)
        )
        return total / np.where(count > 0, count, np.nan)

    @cached_property
    def changes(self) -> Floats:
        """Genes x groups, NaN where either side has no value. A reference's own change is zero."""
        means, seen = np.nan_to_num(self.means), ~np.isnan(self.means)
        share = seen @ self.reference.T
        against = means @ self.reference.T / np.where(share > 0, share, np.nan)
        return self.means - np.where(self.reference.any(axis=1), against, 0.0)

    @cached_property
    def scatter(self) -> Floats:
        """Genes x samples: how far each replicate lies from its group's mean."""
        return np.nan_to_num(self.values - self.means[:, self.group]) * np.logical_not(self.repeated)


def profiles_of(data: Expression) -> Profiles:
    """`data` are logged. Genes with too many gaps, or no change at all, are left out."""
    values = np.hstack(
        [np.where(np.isin(data.genes, one.perturbed)[:, None], np.nan, one.values) for one in data.conditions]
    )
    keys = [key for series in data.conditions for key in _group_keys(series)]
    starts = zip(data.conditions, data.borrowed_starts, strict=True)
    repeated = np.concatenate([(series.times == 0) & borrowed for series, borrowed in starts])
    measured = ~np.isnan(values).all(axis=0)
    values, keys = values[:, measured], [key for key, kept in zip(keys, measured, strict=True) if kept]
    if len(keys) < _FEWEST_SAMPLES:
        raise InputError(f"Activities need at least {_FEWEST_SAMPLES} samples, and there are {len(keys)}.")
    usable = (np.isnan(values).mean(axis=1) < _MOST_MISSING) & (
        np.fmax.reduce(values, 1) > np.fmin.reduce(values, 1)
    )
    if not usable.all():
        left_out = listing(np.array(data.genes)[~usable].tolist(), 4)
        notices.warning(f"Genes that lack half of their values, or never change, were left out: {left_out}.")
    order = {name: place for place, name in enumerate(dict.fromkeys(key[:2] for key in keys))}
    groups = sorted(set(keys), key=lambda key: (order[key[:2]], key[2]))
    place = {key: index for index, key in enumerate(groups)}
    times = np.array([time if np.isfinite(time) else np.nan for _, _, time in groups])
    owners = {series.name: series for series in data.conditions}
    reference = _references(data, [owners[name] for name, _, _ in groups], times)
    if not (np.eye(len(groups)) - reference).any():
        raise InputError(
            "All samples are replicates of one state, so nothing changes. Give two times or conditions."
        )
    return Profiles(
        tuple(np.array(data.genes)[usable].tolist()),
        values[usable],
        np.array([place[key] for key in keys]),
        tuple(label for _, label, _ in groups),
        times,
        reference,
        repeated[measured],
        data.spent_freedom,
    )


def _group_keys(series: Condition) -> list[tuple[str, str, float]]:
    """Per sample: its condition, the name under which it is shown, and its time."""
    return [
        (series.name, series.samples[index] if series.samples and np.isinf(time) else series.name, time)
        for index, time in enumerate(series.times.tolist())
    ]


def _at_same_time(series: Condition, time: float, times: Floats, control: Flags) -> Floats:
    weights = np.zeros(times.size)
    weights[control] = interpolation(np.array([time]), times[control])[0]
    if not weights.any():
        raise InputError(
            f"{series.name} has samples at {time:g}, which its control {series.control} does not cover. "
            "Leave them out."
        )
    return weights


def _references(data: Expression, owners: list[Condition], times: Floats) -> Floats:
    """A time is against the first of its series, and a lone state against the wild type or the others."""
    names, reference = np.array([series.name for series in owners]), np.zeros((len(owners),) * 2)
    lone = np.isnan(times) | np.array([np.sum(names == name) == 1 for name in names])
    wild = lone & np.array([not series.perturbed for series in owners])
    usual = wild if wild.any() else lone if lone.sum() > 1 else np.arange(lone.size) == np.argmin(lone)
    for index, series in enumerate(owners):
        first = int(np.argmax(names == series.name))
        if data.scale.relative:
            # Ratios have their reference already, but a measured time 0 shows its error.
            reference[index, first] = times[first] == 0 and series.baseline == "own" and not lone[index]
        elif lone[index]:
            reference[index] = usual / usual.sum()
        else:
            reference[index, first] = 1.0
    for index, series in enumerate(owners):
        if series.control:
            reference[index] = _at_same_time(series, times[index], times, names == series.control)
    # What a control does by itself is no response.
    controls = np.isin(names, [series.control for series in owners]) & [not one.control for one in owners]
    reference[controls] = np.eye(names.size)[controls]
    return reference
