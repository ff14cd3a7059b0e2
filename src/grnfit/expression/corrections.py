"""Taking batches and time-matched controls out of the values, once, for every analysis.

A correction has an error of its own, which all replicates share and which their scatter would therefore miss.
So the replicates are spread about their mean by as much as the correction costs. No mean is changed by that.
Only a model needs its controls taken out. An `Experiment` keeps them, and compares with them exactly.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.expression.design import control_weights
from grnfit.expression.measurements import Condition, Expression
from grnfit.expression.normalisation import LogScale, too_negative
from grnfit.expression.profiles import profiles, with_profiles
from grnfit.numerics import Floats, Ints

_TINY = 1e-8


def corrected(data: Expression, keep_controls: bool = False) -> Expression:
    """With batches taken out, and the controls of time courses too, unless they are to be kept."""
    batched, subtracted = any(series.batches for series in data.conditions), _subtracted(data)
    subtracted = {} if keep_controls else subtracted
    if not batched and not subtracted:
        return data
    logs, restored = _additive(data)
    found = with_profiles(data, logs)
    found = _without_batches(found) if batched else found
    plain = with_profiles(found, restored(profiles(found)))
    if not subtracted:
        return plain
    found = with_profiles(found := _less_controls(found, subtracted), restored(profiles(found)))
    idle = set(subtracted.values()) - {*subtracted, *(series.control for series in found.conditions)}
    return replace(
        found, conditions=tuple(_started(one, plain) for one in found.conditions if one.name not in idle)
    )


def _started(series: Condition, data: Expression) -> Condition:
    """Corrected levels with no time 0 start where their control does, so that the first effect shows."""
    control = next((one for one in data.conditions if one.name == series.corrected_by), None)
    if not control or data.scale.relative or series.times.min() == 0 or not series.same_strain(control):
        return series
    notices.warning(
        f"{series.name} has no time 0, so it starts from the level of {control.name} at "
        f"{control.times.min():g}."
    )
    return series.starting_from(control)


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
    errors, imbalance = _batch_errors(cell[own], shifts[own])
    by_cell = np.zeros((cell.max() + 1, errors.shape[1]))
    by_cell[np.unique(cell[own])] = errors
    cells = dict(zip(keys, cell, strict=True))
    conditions = tuple(
        replace(one, batches=(), batch_errors=by_cell[[cells[one.name, at] for at in np.unique(one.times)]])
        for one in data.conditions
    )
    return replace(data, conditions=conditions, spent_freedom=data.spent_freedom + spent, imbalance=imbalance)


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
    found = values - centred @ (np.linalg.pinv(within, _TINY) @ values)
    cost = _batch_errors(cell, shifts)[1] * freedom / (freedom - spent)
    return found + (np.sqrt(cost) - 1) * _about_means(found, cell)


def _batch_errors(cell: Ints, shifts: Floats) -> tuple[Floats, float]:
    """Cells x samples: how each sample's noise enters each mean through the estimates of unbalanced batches.

    With it comes the largest factor by which that raises the variance of a difference of two means.
    """
    sizes = np.unique(cell, return_counts=True)[1]
    errors = _means(shifts - shifts.mean(axis=0), cell) @ np.linalg.pinv(_about_means(shifts, cell), _TINY)
    gram = errors @ errors.T
    added = np.add.outer(np.diag(gram), np.diag(gram)) - 2 * gram
    return errors, float(1 + np.max(added / np.add.outer(1 / sizes, 1 / sizes)))


def _subtracted(data: Expression) -> dict[str, str]:
    """The control to take out of each time course.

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
            if series.is_course and chain[-2].same_strain(chain[-1]):
                found.setdefault(series.name, name)
    return found


def _less_controls(data: Expression, subtracted: dict[str, str]) -> Expression:
    named, users = {series.name: series for series in data.conditions}, Counter(subtracted.values())
    # What a control adds to the errors of the means is in the scatter alone.
    found = {name: replace(series, batch_errors=None) for name, series in named.items()}
    for name, control in subtracted.items():
        values = _less_control(named[name], named[control], data, users[control])
        kept = "" if named[name].control == control else named[name].control
        found[name] = replace(found[name], values=values, control=kept, corrected_by=control)
    pairs = listing(f"{control} from {name}" for name, control in subtracted.items())
    notices.warning(f"The change of each control was subtracted at the same times: {pairs}.")
    return replace(data, conditions=tuple(found.values()), imbalance=1.0)


def _less_control(series: Condition, control: Condition, data: Expression, users: int) -> Floats:
    usual, own = control.replicates, series.replicates
    mean, count, between = usual.mean, usual.count, control_weights(series, control, data.scale.relative)
    if (unmatched := np.setdiff1d(own.times, [0, *usual.times])).size:
        notices.warning(f"{control.name} was interpolated at {listing(f'{time:g}' for time in unmatched)}.")
    drift = np.where((count == 0) @ between.T > 0, np.nan, mean @ between.T)
    if not data.scale.relative:  # levels keep their start
        drift -= mean[np.arange(len(mean)), np.argmax(count > 0, axis=1), None]
    elif not series.baseline.own:
        drift -= mean[:, :1] if usual.times[0] == 0 else 0.0
    at = np.searchsorted(own.times, series.times)
    if lost := int(np.sum(np.isnan(drift[:, at]) & ~np.isnan(series.values))):
        notices.warning(f"{lost:,} values of {series.name} became missing, since {control.name} lacks them.")
    # A control that several conditions share repeats its error in each.
    cost = 1 + users * own.count * (1 / np.maximum(count, 1) @ between.T**2)
    return (own.mean - drift)[:, at] + np.sqrt(cost)[:, at] * (series.values - own.mean[:, at])
