"""Taking batches and time-matched controls out of the values, once, for every analysis.

A correction has an error of its own, which all replicates share and which their scatter would therefore miss.
So the replicates are spread about their mean by as much as the correction costs. No mean is changed by that.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.expression.measurements import Condition, Expression, interpolation
from grnfit.expression.normalisation import LogScale, too_negative
from grnfit.expression.profiles import profiles, with_profiles
from grnfit.numerics import Floats, Ints

_TINY = 1e-8


def corrected(data: Expression, separately: bool = False) -> Expression:
    """With nothing left to correct. `separately` says that conditions will not be pooled in one model."""
    batched, subtracted = any(series.batches for series in data.conditions), _subtracted(data)
    if not batched and not subtracted:
        return data
    logs, restored = _additive(data)
    found = with_profiles(data, logs)
    found = _without_batches(found) if batched else found
    found = _less_controls(found, subtracted, separately)
    found = with_profiles(found, restored(profiles(found)))
    idle = set(subtracted.values()) - {*subtracted, *(series.control for series in found.conditions)}
    return replace(found, conditions=tuple(one for one in found.conditions if one.name not in idle))


def _additive(data: Expression) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The values on a scale on which effects add up, and the way back."""
    values = profiles(data)
    if data.scale.logged or too_negative(data) or not (values > 0).any():
        return values, lambda same: same
    scale = LogScale.of(data)
    # A value with no logarithm is background, which no batch has multiplied. It stays as it is.
    background = np.isneginf(logs := scale.logs(values))

    def restored(found: Floats) -> Floats:
        return np.where(background, values, np.maximum(scale.levels(found), np.minimum(values, 0.0)))

    return np.where(background, np.nan, logs), restored


def _without_batches(data: Expression) -> Expression:
    """Each gene by least squares, with a mean for each condition and time, and a shift for each batch."""
    if lacking := [series.name for series in data.conditions if not series.batches]:
        raise InputError(f"Some conditions have batches, but these have none: {listing(lacking)}.")
    values = profiles(data)
    keys = [(series.name, time) for series in data.conditions for time in series.times.tolist()]
    cell = np.array([*map({key: index for index, key in enumerate(dict.fromkeys(keys))}.get, keys)])
    labels = np.array([batch for series in data.conditions for batch in series.batches])
    shifts = np.hstack([np.equal.outer(factor, np.unique(factor)) * 1.0 for factor in labels.T])
    original = data.originals
    # A ratio of a sample to itself has lost its batch.
    measured = (np.nan_to_num(values) if data.scale.relative else ~np.isnan(values)).any(axis=0)
    own = measured & (original == np.arange(original.size))
    for copy in np.flatnonzero(measured & ~own).tolist():
        cell[cell == cell[copy]] = cell[original[copy]]

    within = _about_means(shifts[own], cell[own])
    spent = int(np.linalg.matrix_rank(within, _TINY))
    if spent < np.linalg.matrix_rank(shifts[own] - shifts[own].mean(axis=0), _TINY):
        raise InputError(
            f"The batches ({listing(np.unique(labels).tolist())}) are confounded with time or condition: "
            "some are not linked to the others by samples of the same condition and time, so their effect "
            "cannot be told from the response. Analyse the linked batches alone. If each condition has its "
            "own subjects, leave the column out, and their differences will count as noise."
        )
    if spent and spent == own.sum() - np.unique(cell[own]).size:
        raise InputError(
            "The batches use up all replicates, so nothing would show the noise. Add replicates, or leave "
            "the column of batches out."
        )
    found, seen = values.copy(), ~np.isnan(values) & own
    patterns: dict[bytes, list[int]] = {}
    for gene, row in enumerate(seen):
        patterns.setdefault(row.tobytes(), []).append(gene)
    for genes in patterns.values():
        if (used := seen[genes[0]]).any():
            block = np.ix_(np.array(genes), used)
            found[block] = _less_shifts(values[block].T, cell[used], shifts[used]).T
    notices.warning(
        f"The effects of the batches ({listing(np.unique(labels).tolist())}) were taken out of each gene."
    )
    data = with_profiles(data, found[:, original])
    conditions = tuple(replace(series, batches=()) for series in data.conditions)
    return replace(data, conditions=conditions, spent_freedom=data.spent_freedom + spent)


def _about_means(values: Floats, cell: Ints) -> Floats:
    """Samples x anything, less the mean of each sample's cell."""
    return values - _means(values, cell)[np.unique(cell, return_inverse=True)[1]]


def _means(values: Floats, cell: Ints) -> Floats:
    members = np.equal.outer(np.unique(cell), cell)
    return members @ values / members.sum(axis=1, keepdims=True)


def _less_shifts(values: Floats, cell: Ints, shifts: Floats) -> Floats:
    """Samples x genes. A gene whose gaps leave its batches confounded keeps them, as noise."""
    within, centred = _about_means(shifts, cell), shifts - shifts.mean(axis=0)
    sizes, spent = np.unique(cell, return_counts=True)[1], np.linalg.matrix_rank(within, _TINY)
    freedom = cell.size - sizes.size
    if spent >= freedom or spent < np.linalg.matrix_rank(centred, _TINY):
        return values
    solver = np.linalg.pinv(within, _TINY)
    found = values - centred @ (solver @ values)
    # Where batches are unbalanced, their error enters the difference of two means. Allow for the worst pair.
    errors = _means(centred, cell) @ solver
    gram = errors @ errors.T
    added = np.add.outer(np.diag(gram), np.diag(gram)) - 2 * gram
    cost = (1 + np.max(added / np.add.outer(1 / sizes, 1 / sizes))) * freedom / (freedom - spent)
    return found + (np.sqrt(cost) - 1) * _about_means(found, cell)


def _subtracted(data: Expression) -> dict[str, str]:
    """The control to take out of each condition.

    One of another strain is not taken out, since the difference is what anchors calls. The two are then
    corrected alike, so that they stay comparable.
    """
    named, found = {series.name: series for series in data.conditions}, dict[str, str]()
    for series in data.conditions:
        chain = [series]
        while name := chain[-1].control:
            if name not in named or named[name] in chain:
                fault = "leads back to itself" if name in named else "is not a condition"
                raise InputError(
                    f"The control of {chain[-1].name}, {name}, {fault}. The conditions are: {listing(named)}."
                )
            chain.append(named[name])
            if _same_strain(*chain[-2:]):
                found.setdefault(series.name, name)
    return found


def _same_strain(one: Condition, other: Condition) -> bool:
    return (set(one.deleted), set(one.forced)) == (set(other.deleted), set(other.forced))


def _less_controls(data: Expression, subtracted: dict[str, str], separately: bool) -> Expression:
    named, users = {series.name: series for series in data.conditions}, Counter(subtracted.values())
    found = dict(named)
    for name, control in subtracted.items():
        series = named[name]
        values = _less_control(series, named[control], data, 1 if separately else users[control])
        kept = "" if series.control == control else series.control
        found[name] = replace(series, values=values, control=kept, corrected_by=control)
    if subtracted:
        pairs = listing(f"{control} from {name}" for name, control in subtracted.items())
        notices.warning(f"The change of each control was subtracted at the same times: {pairs}.")
    return replace(data, conditions=tuple(found.values()))


def _less_control(series: Condition, control: Condition, data: Expression, users: int) -> Floats:
    usual, own = control.replicates, series.replicates
    known, mean, count = usual.times, usual.mean, usual.count * 1.0
    if data.scale.relative and known[0] > 0:  # a ratio starts at 0
        known, mean = np.append(0.0, known), np.pad(mean, ((0, 0), (1, 0)))
        count = np.pad(count, ((0, 0), (1, 0)), constant_values=np.inf)
    between = interpolation(own.times, known)
    if (outside := own.times[~between.any(axis=1)]).size:
        raise InputError(
            f"{series.name} has samples at {listing(f'{time:g}' for time in outside)}, but its control "
            f"{control.name} runs only from {known[0]:g} to {known[-1]:g}. Count the times of both from the "
            "treatment, and leave out the samples that the control does not cover."
        )
    if (unmatched := np.setdiff1d(own.times, known)).size:
        notices.warning(f"{control.name} was interpolated at {listing(f'{time:g}' for time in unmatched)}.")
    drift = np.where((count == 0) @ between.T > 0, np.nan, mean @ between.T)
    if not data.scale.relative:  # levels keep their start
        drift -= drift[np.arange(len(drift)), np.argmax(~np.isnan(drift), axis=1), None]
    elif not series.baseline.own:
        drift -= mean[:, :1] if known[0] == 0 else 0.0
    at = np.searchsorted(own.times, series.times)
    if lost := int(np.sum(np.isnan(drift[:, at]) & ~np.isnan(series.values))):
        notices.warning(f"{lost:,} values of {series.name} became missing, since {control.name} lacks them.")
    # A control that several conditions share repeats its error in each.
    cost = 1 + users * own.count * (1 / np.maximum(count, 1) @ between.T**2)
    return (own.mean - drift)[:, at] + np.sqrt(cost)[:, at] * (series.values - own.mean[:, at])
