"""The times at which activities are estimated, and how curves over them are expected to vary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnfit.expression import Condition, Expression
from grnfit.expression.design import wild_types_of
from grnfit.expression.measurements import interpolation
from grnfit.inference.latent import constants
from grnfit.model.deletion import Deletion
from grnfit.numerics import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Knots:
    """The knots of all conditions, in their order: time 0, an early one, and each time that was sampled."""

    data: Expression
    deletion: Deletion
    times_of: list[Floats]  # per condition

    @classmethod
    def of(cls, data: Expression, deletion: Deletion) -> "Knots":
        return cls(data, deletion, [_times(series) for series in data.conditions])

    @cached_property
    def time(self) -> Floats:
        return np.concatenate(self.times_of)

    @cached_property
    def condition(self) -> Ints:
        return np.repeat(np.arange(len(self.times_of)), [times.size for times in self.times_of])

    @cached_property
    def steps(self) -> Floats:
        """Since the knot before, and inf where genes are at rest."""
        return np.concatenate([np.diff(times, prepend=-np.inf) for times in self.times_of])

    @cached_property
    def start(self) -> Ints:
        """The first knot of each knot's condition."""
        return np.searchsorted(self.condition, self.condition)

    @cached_property
    def early(self) -> Ints:
        """The first knot after each course's onset. The next one is its first sample."""
        return np.flatnonzero((np.roll(self.time, 1) == self._onsets) & np.isfinite(self.steps))

    @cached_property
    def _onsets(self) -> Floats:
        return np.array([_onset(series) for series in self.data.conditions])[self.condition]

    @cached_property
    def wild_types(self) -> Ints:
        """Per condition: the one that it is a variation of, or else itself."""
        conditions = self.data.conditions

        def usual(series: Condition) -> Condition:
            if series.is_course:
                found = wild_types_of(self.data, series) if series.perturbed else []
                return next((one for one in found if one.is_course), series)
            plain = sorted((one for one in conditions if not one.perturbed), key=lambda one: one.is_course)
            return next(iter(wild_types_of(self.data, series) * bool(series.control) or plain), series)

        return np.array([conditions.index(usual(series)) for series in conditions])

    @cached_property
    def changed(self) -> Flags:
        """Where a strain may differ from its wild type."""
        before = np.array([self.deletion.precedes(series) for series in self.data.conditions])
        return before[self.condition] | (self.time > 0)

    def lacking(self, gene: str) -> Flags:
        return (
            np.array([gene in series.deleted for series in self.data.conditions])[self.condition]
            & self.changed
        )

    @cached_property
    def same_start(self) -> Floats:
        """Knots x knots: 1 where the values are counted from the same unknown level."""
        own = [self.data.against_own_start(one) and one.is_course for one in self.data.conditions]
        origin = np.where(own, np.arange(len(own)), self.wild_types[self.wild_types])[self.condition]
        return np.equal.outer(origin, origin) * 1.0

    @cached_property
    def shared(self) -> Floats:
        """The covariance of a smooth curve from 0 at time 0, which mutants share with their wild type."""
        family = self.wild_types[self.condition]
        return np.equal.outer(family, family) * self._smooth

    @cached_property
    def own(self) -> Floats:
        """The covariance of each strain's departure from that curve, which its own mutants then share."""
        departing = np.flatnonzero(self.wild_types != np.arange(self.wild_types.size))
        shares = np.equal.outer(self.condition, departing) | np.equal.outer(
            self.wild_types[self.condition], departing
        )
        parts = 1.0 * (shares & self.changed[:, None])
        return parts @ parts.T * (self._smooth + constants.OWN_REST)

    @cached_property
    def _smooth(self) -> Floats:
        """An Ornstein-Uhlenbeck process in the root of time, since responses are fastest at first."""
        family, time = self.wild_types[self.condition], np.nan_to_num(self.time, posinf=0.0)
        time[self.early] = time[self.early + 1]
        time = np.maximum(time - self._onsets, 0.0)
        span = np.max(np.equal.outer(family, family) * time, axis=1)
        place = np.sqrt(time / np.where(span > 0, span, 1.0)) / constants.CURVE_LENGTH
        return np.exp(-np.abs(np.subtract.outer(place, place))) - np.exp(-np.add.outer(place, place))

    def contrasts(self, gene: str) -> Floats:
        """A row for each time at which a mutant of the gene can be set against its wild type.

        Each row takes the strain with less of the gene from the one with more.
        """
        rows = [np.zeros((0, self.time.size))]
        for number, series in enumerate(self.data.conditions):
            usual = self.wild_types[number]
            if gene in series.perturbed and usual != number and self.deletion.can_compare(self.data, series):
                own = np.flatnonzero((self.condition == number) & self.changed)
                between = interpolation(self.time[own], self.times_of[usual])
                between[np.isinf(self.time[own]) & ~between.any(axis=1), 0] = 1.0
                found = np.eye(self.time.size)[own]
                found[:, self.condition == usual] = -between
                direction = next((one.direction for one in series.forced if one.gene == gene), -1)
                rows.append(direction * found[between.any(axis=1)])
        return np.vstack(rows)

    def centred(self, values: Floats, seen: Flags) -> Floats:
        """Genes x knots, less each gene's mean over the knots with the same start. It is 0 where unseen."""
        return (values - (values * seen) @ self.same_start / np.maximum(seen @ self.same_start, 1)) * seen

    def cells(self, data: Expression) -> tuple[Floats, Floats]:
        """The count and the mean of each gene's values, as genes x knots.

        Ratios with no time 0 get the 0 that they were divided by, as one value.
        """
        count, mean = np.zeros((2, len(data.genes), self.time.size))
        for number, series in enumerate(data.conditions):
            summary, first = series.replicates, np.searchsorted(self.condition, number)
            at = first + np.searchsorted(self.times_of[number], summary.times)
            count[:, at], mean[:, at] = summary.count, summary.mean
            if series.is_course and data.starts_at_zero(series):
                count[:, first] = np.maximum(count[:, first], summary.count.any(axis=1))
        return count, mean


def between_knots(wanted: Floats, known: Floats) -> Floats:
    """Wanted times x known ones, for a curve that stays level beyond its ends."""
    timed = known[np.isfinite(known)]
    within = np.clip(wanted, timed[0], timed[-1]) if timed.size else np.inf
    return interpolation(np.where(np.isin(wanted, known), wanted, within), known)


def _onset(series: Condition) -> float:
    return max(series.stimulus[0], 0.0) if series.stimulus else 0.0


def _times(series: Condition) -> Floats:
    """The early knot lets an activity rise well before the first sample, as most do."""
    times, onset = np.unique(series.times), _onset(series)
    first = times[(times > onset) & np.isfinite(times)][:1]
    added = [0.0] * series.is_course + [onset] * first.size
    return np.union1d(times, np.append(added, onset + constants.EARLY_KNOT * (first - onset)))
