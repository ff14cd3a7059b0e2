"""Profile likelihood: one unknown is moved step by step, and all others are refitted."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.inference.cost import EXPLORE, Cost
from grnfit.numerics import Floats
from grnfit.numerics.confidence import Z

LIMIT = Z**2  # the rise in -2 log posterior that bounds a 95% interval
_MOST_STEPS = 40
_RISE_PER_STEP = 0.45  # the aim for each step, in the square root of a rise whose limit is `LIMIT`


@dataclass(frozen=True)
class ProfilePoint:
    """The best fit with one unknown held at `value`."""

    value: float
    cost: float
    misfit: float  # the data's part of the cost


@dataclass(frozen=True, eq=False)
class LikelihoodProfiler:
    """A task is an unknown, and its spread with the sign of the way to go."""

    cost: Cost
    minima: Floats  # a walk starts from the first
    limit: float = LIMIT  # the rise that ends it
    floor: float | None = None  # what the rise is measured from, if not the start
    by_ratio: bool = False  # the spread and steps are in the logarithm of an unknown that keeps its sign
    longest_step: float = np.inf
    narrowings: int = 2  # refits that close in on the limit

    def walk(self, task: tuple[int, float]) -> list[ProfilePoint]:
        return [held for held, _ in self.path(task)]

    def path(self, task: tuple[int, float]) -> list[tuple[ProfilePoint, Floats]]:
        """Each point of the profile with all its unknowns, until past the limit."""
        (unknown, spread), space, first = task, self.cost.space, self.minima[0]
        bound = (space.upper if spread > 0 else space.lower)[unknown]
        last, point = self._hold(unknown, first[unknown], first)
        floor = last.cost if self.floor is None else self.floor
        path, ceiling, step = [(last, point)], floor + self.limit, _RISE_PER_STEP * spread
        aim = _RISE_PER_STEP * np.sqrt(self.limit / LIMIT)
        # Beyond a ridge, another minimum may be under the limit again.
        rivals = [rival for rival in self.minima[1:] if self.cost.at(rival).cost < ceiling]
        for _ in range(_MOST_STEPS):
            if last.value == bound:
                break
            value = (min if spread > 0 else max)(self._moved(last.value, step), bound)
            held, reached = self._hold(unknown, value, point)
            if not held.cost < ceiling:
                held, reached = min((held, reached), self._hold(unknown, value, *self.minima), key=_cost)
            if not np.isfinite(held.cost):
                step /= 4
                continue
            path.append((held, reached))
            if held.cost < ceiling:
                climb = abs(_height(held, floor) - _height(last, floor))
                step *= float(np.clip(aim / (climb + 1e-9), 0.5, 2.0))
                step = float(np.clip(step, -self.longest_step, self.longest_step))
                last, point = held, reached
            elif beyond := [rival for rival in rivals if (rival[unknown] - value) * spread > 0]:
                last, point = self._hold(unknown, beyond[0][unknown], beyond[0])
                path.append((last, point))
            else:
                for _ in range(self.narrowings):
                    between, at = self._hold(unknown, self._crossing(last, held, floor), point, reached)
                    path.append((between, at))
                    if between.cost < ceiling:
                        last, point = between, at
                    else:
                        held, reached = between, at
                break
        return [(held, point) for held, point in path if np.isfinite(held.cost)]

    def end(
        self, outward: list[ProfilePoint], floor: ProfilePoint, bound: float, side: int
    ) -> tuple[float, str]:
        """Where the profile last passes the limit, and what stops it there."""
        # A profile that never comes near another's better minimum is measured from its own lowest point.
        lowest = min(outward, key=lambda held: held.cost)
        floor = floor if lowest.cost < floor.cost + self.limit else lowest
        index = max(index for index, held in enumerate(outward) if held.cost < floor.cost + self.limit)
        if index == len(outward) - 1:
            return (bound, "bound") if outward[-1].value == bound else (side * np.inf, "open")
        inside, outside = outward[index : index + 2]
        by_data = outside.misfit - floor.misfit >= (outside.cost - floor.cost) / 2
        return self._crossing(inside, outside, floor.cost), "data" if by_data else "prior"

    def _hold(self, unknown: int, value: float, *starts: Floats) -> tuple[ProfilePoint, Floats]:
        """The best refit from any of the starts."""
        cost, held = self.cost, np.arange(starts[0].size) == unknown
        lower, upper = np.where(held, value, cost.space.lower), np.where(held, value, cost.space.upper)
        space = cost.space._replace(lower=lower, upper=upper)
        pinned, tries = replace(cost, space=space, kinked=cost.kinked & ~held), []
        for start in starts:
            point = pinned.minimise(np.where(held, value, start), EXPLORE).point
            total = float(np.nan_to_num(cost.at(point).cost, nan=np.inf, posinf=np.inf))
            penalty = float(cost.target.penalty.precision @ cost.prior.deviations(point) ** 2)
            tries.append((ProfilePoint(float(value), total, total - penalty), point))
        return min(tries, key=_cost)

    def _moved(self, value: float, step: float) -> float:
        return float(value * np.exp(np.sign(value) * step)) if self.by_ratio else value + step

    def _crossing(self, inside: ProfilePoint, outside: ProfilePoint, floor: float) -> float:
        heights, values = [_height(inside, floor), _height(outside, floor)], [inside.value, outside.value]
        places = np.log(np.abs(values)) if self.by_ratio else values
        place = np.interp(np.sqrt(self.limit), heights, places)
        return float(np.copysign(np.exp(place), inside.value) if self.by_ratio else place)


def _cost(tried: tuple[ProfilePoint, Floats]) -> float:
    return tried[0].cost


def _height(held: ProfilePoint, floor: float) -> float:
    """The square root of the rise, in which a Gaussian's profile is a straight line."""
    return float(np.sqrt(max(held.cost - floor, 0.0)))
