"""The rank test's statistic: how closely regulators can drive a target, over a grid of rates and thresholds.

The target follows dZ/dt = production * g(t) - rate * Z, with g the gated Hill functions of its regulators.
So its curve is departure * decay + production * response, where the response starts at rest. Only that
depends on the regulators, so it is computed once for all targets, and the two factors follow from three inner
products. Single precision halves the time, and is ample for a ranking.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import exprel

from grnfit.loops.pool import RegulatorPool, SmoothedCourse
from grnfit.loops.types import LoopFamily
from grnfit.numerics import Floats, Ints, Packed

THRESHOLDS = (1 / 8, 1 / 2, 1, 2, 8)  # times the regulator's geometric mean
# These two, and the order of `power_mean`, were chosen on simulations of their own seeds, at rest and not.
START_PENALTY = 0.4  # times the squared change that a start away from rest makes to the curve
_NOISES = 6  # in a target's offset
_BLOCK = 128  # regulator sets, and targets, at a time
_CACHED = 4 * _BLOCK**2  # elements in an array that stays in the processor's cache
_ROUNDING = 2e-6
_STEEPEST = 1e30  # a Hill exponent that gives a step, and does not overflow in single precision
_FLOOR = 1e-5  # added to the error of each value, so that rounding cannot take a perfect fit below 0


@dataclass(frozen=True, eq=False)
class _TargetWeights:
    """One course's weights for the three inner products, as rates x targets x times."""

    wanted: Packed  # what the decay leaves unexplained
    decay: Packed
    size: Packed  # targets x times
    unexplained: Floats  # rates x targets: the error with no production


@dataclass(frozen=True, eq=False)
class GridScore:
    """The score of regulators on a target: the power mean of its squared errors over the grid.

    Regulators are given as rows of the pool, with a column for each of the one or two signs in a choice.
    Courses share the signs, the rate and the thresholds. Each has its own start and production.
    """

    pool: RegulatorPool
    family: LoopFamily
    signs: tuple[tuple[int, ...], ...]  # the choices to try: the family's at Y, or those at Z
    start_penalty: float = START_PENALTY  # with none, a wrong pair gets the first value for nothing

    @cached_property
    def rates(self) -> Floats:
        """Of degradation, from one that spans the longest course to one too fast for the sampling to see."""
        spans = np.array([np.ptp(course.times) for course in self.pool.courses])
        steps = spans / [len(course.times) - 1 for course in self.pool.courses]
        slowest, fastest = 2.25 / spans.max(), 16 / steps.min()
        count = 1 + int(np.ceil(np.log(fastest / slowest) / np.log(4)))
        return np.geomspace(slowest, fastest, max(5, count))

    def errors(self, regulators: Ints, targets: Ints) -> Iterator[Floats]:
        """Each row of regulators on its own target, in blocks: choices of signs x grid points x rows."""
        for rows in self._blocks(len(targets)):
            error: Floats = np.zeros(1)
            responses = self._responses(regulators[rows])
            for response, terms in zip(responses, self._targets(targets[rows]), strict=True):
                wanted, decay = (
                    np.einsum("crtp,rtp->crp", response, weights.transpose(0, 2, 1).copy())
                    for weights in (terms.wanted, terms.decay)
                )
                size = np.einsum("crtp,tp->crp", response**2, terms.size.T.copy())
                error = error + terms.unexplained - _explained(wanted, decay, size)
            yield error.reshape(len(self.signs), -1, error.shape[-1])

    def scores(self, regulators: Ints, targets: Ints) -> Floats:
        """The score of each row of regulators on its own target. Lower is better."""
        return power_mean(self.scores_by_signs(regulators, targets), 1)

    def scores_by_signs(self, regulators: Ints, targets: Ints) -> Floats:
        """The same with each choice alone: rows x choices of signs."""
        blocks = zip(self._blocks(len(targets)), self.errors(regulators, targets), strict=True)
        return np.vstack([power_mean(errors + self.offset(targets[rows]), 1).T for rows, errors in blocks])

    def offset(self, targets: Ints) -> Floats:
        """Added to every error of a target, so that fitting closer than the noise allows earns little.

        The target's own variance stands for the regulators' noise, which reaches it as their signal does.
        """
        courses = self.pool.courses
        squares = np.sum([(c.count[targets] * c.measured[targets] ** 2).sum(axis=1) for c in courses], axis=0)
        times = np.sum([np.count_nonzero(c.count[targets], axis=1) for c in courses], axis=0)
        return _NOISES * self.pool.noise + squares / times

    def all_scores(self, regulators: Ints, targets: Ints) -> Floats:
        """The score of every row of regulators on every target: targets x rows."""
        scores, rates = np.empty((len(targets), len(regulators))), range(len(self.rates))
        groups = [slice(start, start + _BLOCK) for start in range(0, len(targets), _BLOCK)]
        terms = [self._targets(targets[group]) for group in groups]
        offsets = [self.offset(targets[group]) for group in groups]
        for rows in self._blocks(len(regulators)):
            responses = self._responses(regulators[rows])
            squares = [response**2 for response in responses]
            for group, courses, offset in zip(groups, terms, offsets, strict=True):
                by_rate = [_likelihood(responses, squares, courses, offset, rate) for rate in rates]
                scores[group, rows] = np.mean(by_rate, axis=0, dtype=float) ** (-1 / 6)
        return scores

    def tolerance(self, targets: Ints) -> Floats:
        """Scores on a target that differ by less than this are ties."""
        return _ROUNDING * np.sum([course.count.sum(axis=1)[targets] for course in self.pool.courses], axis=0)

    def _blocks(self, count: int) -> Iterator[slice]:
        times = sum(len(course.times) for course in self.pool.courses)
        size = int(np.clip(64 * _BLOCK // times, 8, _BLOCK))
        return (slice(start, start + size) for start in range(0, count, size))

    @cached_property
    def _quadratures(self) -> list[tuple[Packed, Packed]]:
        return [_quadrature(course.times, self.rates, self.start_penalty > 0) for course in self.pool.courses]

    def _responses(self, regulators: Ints) -> list[Packed]:
        """For each course: (signs and thresholds) x rates x times x rows of regulators."""
        responses = []
        for course, (spline, integrals) in zip(self.pool.courses, self._quadratures, strict=True):
            logs = [spline @ course.smooth[column].T.astype(np.float32) for column in regulators.T]
            production = self._production(logs)
            production /= production.max(axis=1, keepdims=True)
            response = integrals @ production + np.float32(1e-8)  # so that no square underflows
            responses.append(response.reshape(len(production), len(self.rates), -1, len(regulators)))
        return responses

    def _production(self, logs: list[Packed]) -> Packed:
        thresholds = np.log(THRESHOLDS, dtype=np.float32)[:, None, None]
        factors, exponent = [], min(self.family.exponent, _STEEPEST)
        for level, signs in zip(logs, np.transpose(self.signs), strict=True):
            odds = np.exp(np.clip(exponent * (level - thresholds), -20, 20))
            hill = {1: odds / (1 + odds), -1: 1 / (1 + odds)}
            factors.append(np.stack([hill[sign] for sign in signs]))
        if len(factors) == 1:
            return factors[0].reshape(-1, *logs[0].shape)
        x, y = factors[0][:, :, None], factors[1][:, None]
        return self.family.gate.combine(x, y).reshape(-1, *logs[0].shape)

    def _targets(self, targets: Ints) -> list[_TargetWeights]:
        return [
            _target_weights(course, targets, self.rates, self.start_penalty) for course in self.pool.courses
        ]


def power_mean(errors: Floats, axis: int) -> Floats:
    """The power mean of order -6, which is near the least error but also rewards fitting well at many points.

    With the offset, it ranks at eight times like the likelihood averaged over the grid and over noise
    levels near the experiment's. That has more power than the least error, which one lucky point can give.
    """
    return np.mean(1 / np.square(errors * errors * errors), axis=axis) ** (-1 / 6)


def _likelihood(
    responses: list[Packed], squares: list[Packed], courses: list[_TargetWeights], offset: Floats, rate: int
) -> Packed:
    """The mean of (error + offset) ** -6 at one rate: targets x rows of regulators."""
    total = np.zeros((len(courses[0].size), responses[0].shape[-1]), dtype=np.float32)
    unexplained = total + offset[:, None].astype(np.float32)  # at full size, which is quicker to subtract
    for terms in courses:
        unexplained += terms.unexplained[rate, :, None].astype(np.float32)
    step = max(1, _CACHED // total.size)
    for start in range(0, len(responses[0]), step):
        part, error = (slice(start, start + step), rate), unexplained
        for response, square, terms in zip(responses, squares, courses, strict=True):
            wanted, decay = terms.wanted[rate] @ response[part], terms.decay[rate] @ response[part]
            error = np.subtract(error, _explained(wanted, decay, terms.size @ square[part]), out=wanted)
        cube = np.multiply(np.square(error, out=decay), error, out=decay)
        total += np.square(np.divide(1, cube, out=cube), out=cube).sum(axis=0)
    return total / np.float32(len(responses[0]))


def _explained(wanted: Packed, decay: Packed, size: Packed) -> Packed:
    """The fall in error that the best production, which cannot be negative, brings. Overwrites its input."""
    size -= np.square(decay, out=decay)
    doubled = np.add(wanted, np.abs(wanted, out=decay), out=wanted)  # twice its positive part
    return np.divide(np.square(doubled, out=doubled), size, out=doubled)


def _target_weights(
    course: SmoothedCourse, targets: Ints, rates: Floats, start_penalty: float
) -> _TargetWeights:
    count = course.count[targets]
    used = (count > 0).sum(axis=1, keepdims=True) > 2  # any curve passes through two values
    goal = np.sqrt(count * used)
    weight = goal * np.exp(-np.clip(course.measured[targets], -7, 7))  # errors are relative to the level
    since = np.maximum(course.times - course.times[np.argmax(count > 0, axis=1), None], 0)
    decay = weight * np.exp(-np.minimum(rates[:, None, None] * since, 30))
    decay /= np.where(used, np.linalg.norm(decay, axis=2, keepdims=True), 1)
    decay /= np.sqrt(1 + start_penalty)  # a ridge on the departure shortens the projection on it
    rest = goal - decay * (decay * goal).sum(axis=2, keepdims=True)
    return _TargetWeights(
        wanted=(rest * weight / 2).astype(np.float32),
        # Shortened a little, so that a response along the decay cannot divide by a rounding error.
        decay=(decay * weight * (1 - _ROUNDING)).astype(np.float32),
        size=np.where(used, weight**2, 1).astype(np.float32),
        unexplained=(rest * goal).sum(axis=2) + _FLOOR * count.sum(axis=1),
    )


def _quadrature(times: Floats, rates: Floats, at_rest: bool) -> tuple[Packed, Packed]:
    """Matrices that take a spline's values to finer nodes, and production there to (rates x times) responses.

    The integral is exact for production that is straight between nodes, so it is stable at any rate.
    A response starts at rest, or else at 0, which keeps it further from the decay where the start is free.
    """
    parts = max(2, -(-42 // (len(times) - 1)))
    nodes = np.interp(np.arange((len(times) - 1) * parts + 1) / parts, np.arange(len(times)), times)
    spline = CubicSpline(times, np.eye(len(times)), bc_type="natural")(nodes)
    integrals = np.zeros((len(rates), len(times), len(nodes)))
    weights = np.zeros((len(rates), len(nodes)))
    weights[:, 0] = integrals[:, 0, 0] = at_rest
    for node, step in enumerate(np.diff(nodes), start=1):
        kept, mean = np.exp(-rates * step), exprel(-rates * step)
        weights *= kept[:, None]
        weights[:, node - 1] += mean - kept
        weights[:, node] += 1 - mean
        if node % parts == 0:
            integrals[:, node // parts] = weights
    integrals[integrals < 1e-12] = 0  # subnormal products are slow
    return spline.astype(np.float32), integrals.reshape(-1, len(nodes)).astype(np.float32)
