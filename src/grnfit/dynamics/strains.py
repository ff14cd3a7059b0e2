"""The strain that simulated changes are made to, and what the data support of each change's effect."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from grnfit.dynamics.bands import Band, MeasuredRange, bands_of, draw_batches, equilibrium, with_model_error
from grnfit.dynamics.verdicts import CALLS, oriented_genes
from grnfit.errors import listing, plural
from grnfit.expression.design import wild_types_of
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.inference.ridge import Regression
from grnfit.model.parameters import among
from grnfit.model.scenario import Scenario, seen_levels
from grnfit.numerics import Flags, Floats, confidence
from grnfit.numerics.integrator import PRECISE, ROUGH
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.tasks import Runner

Held = Mapping[str, float]  # genes' levels in the model's units; 0 deletes a gene
Curves = tuple[Floats, Floats]  # without a change and with it, on the data's scale


class SimulatedStrain(Protocol):
    """A strain whose genes `simulate` can delete or overexpress."""

    def band(self, held: Held) -> Band:
        """The strain with these genes held, and its `change`."""

    def caveats(self, held: Held) -> list[str]:
        """Sentences on what that prediction leaves open."""


@dataclass(frozen=True, eq=False)
class Reach:
    """The genes that a change reaches, by what is known of the edges on the way. Flags are per gene."""

    unoriented: list[str]  # the regulators of the edges of unknown direction
    held: Flags
    reached: Flags
    directed: Flags  # along some path on which every edge's direction is known
    reversible: Flags  # along some path with an edge whose direction is not
    unsized: Flags  # along some path with an edge of which only the sign was given


@dataclass(frozen=True, eq=False)
class _MrnaStrain:
    """A strain in which regulators act through their mRNA, which may run against their activity."""

    fit: Estimate
    usual: Scenario
    times: Floats

    def _at_estimate(self, held: Held) -> Curves:
        raise NotImplementedError

    def _draws(self, held: Held) -> Iterator[Curves]:
        """For each of the `draw_batches`, with a leading axis of draws."""
        raise NotImplementedError

    def _estimate(self, held: Held) -> Curves:
        """A band and its caveats both need it."""
        if (key := tuple(held.items())) not in self._estimates:
            self._estimates[key] = self._at_estimate(held)
        return self._estimates[key]

    @cached_property
    def _estimates(self) -> dict[tuple[tuple[str, float], ...], Curves]:
        return {}

    @cached_property
    def _range(self) -> MeasuredRange:
        return MeasuredRange.of(self.fit)

    @cached_property
    def _doubts(self) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """The edges of unknown direction, and those with a given sign alone. Given values are not doubted."""
        fit, oriented = self.fit, oriented_genes(self.fit)
        rows = fit.table.of_kind(WEIGHT)
        free = fit.table.free[rows] & ~np.isin(fit.verdicts.verdict, CALLS) & fit.was_estimated
        edges = zip(fit.network.edges, free, fit.table.signed[rows], strict=True)
        doubted = {edge: signed for edge, one, signed in edges if one and edge[0] not in oriented}
        unsized = {edge for edge, signed in doubted.items() if signed}
        return doubted.keys() - unsized, unsized

    def reach(self, held: Held) -> Reach:
        network, (unknown, unsized) = self.fit.network, self._doubts
        given = self.fit.problem.model.given if isinstance(self.fit, Fit) else ()
        fixed = {*self.usual.held, *held, *given}

        def edges_from(genes: set[str]) -> set[tuple[str, str]]:
            return {(by, to) for by in genes for to in network.targets[by] if to != by and to not in fixed}

        def below(genes: set[str], without: set[tuple[str, str]]) -> set[str]:
            found = set(genes)
            while genes := {to for _, to in edges_from(genes) - without} - found:
                found |= genes
            return found

        reached = below(set(held), set())
        edges = edges_from(reached)
        doubted = (below({to for _, to in edges & some}, set()) for some in (unknown, unsized))
        groups = held, reached, below(set(held), unknown), *doubted
        flags = [among(network.genes, genes) for genes in groups]
        return Reach(sorted({by for by, _ in edges & unknown}), *flags)

    def predict(self, held: Held) -> Curves:
        """The best guess, in which a gene moves only if the direction of its change is known."""
        reach, (unknown, _) = self.reach(held), self._doubts
        before, after = self._estimate(held)
        targets = self.fit.network.targets
        acting = {
            by: held[by] for by in held if any((by, to) not in unknown for to in set(targets[by]) - {by})
        }
        if acting and len(acting) < len(held):
            after = np.where(reach.held[:, None], after, self._estimate(acting)[1])
        return self._bounded(reach, before, after, reach.directed.astype(float))

    def _bounded(self, reach: Reach, before: Floats, after: Floats, share: Floats) -> Curves:
        """With this share of each gene's change on the fitting scale, and within the measured range."""
        if (share < 0).any():
            start, end = map(self.fit.observation.fitting_values, (before, after))
            with np.errstate(invalid="ignore"):  # a deleted gene is at log2 -inf
                opposite = self.fit.observation.measured_values(2 * start - end)
            after = np.where(share[:, None] < 0, opposite, after)
        before = np.where(self._absent[:, None], before, self._range.clip(before))
        after = np.where(reach.held[:, None], after, self._range.clip(after))
        return before, np.where(share[:, None] == 0, before, after)

    @cached_property
    def _absent(self) -> Flags:
        return among(self.fit.network.genes, self.usual.held)

    def band(self, held: Held) -> Band:
        reach = self.reach(held)
        shares = [reach.reached.astype(float)]
        if (reach.reversible | reach.unsized).any():
            shares.append(np.select([reach.reversible, reach.unsized], [-1.0, 0.0], shares[0]))

        gone = among(self.fit.network.genes, [gene for gene in held if not held[gene]])
        moved = reach.reached & ~(gone & self._absent)

        def with_change(curves: Curves) -> Floats:
            change = self._range.log2_change(*curves)
            change[..., gone, :] = -np.inf if self.fit.expression.scale.logged else np.nan
            return np.array([curves[1], np.where(moved[:, None], change, 0.0)])

        draws = (
            [with_change(self._bounded(reach, *curves, share)) for share in shares]
            for curves in self._draws(held)
        )
        level, change = bands_of(self.fit, self.times, with_change(self.predict(held)), draws)
        lower, upper = np.where(moved[:, None], [change.lower, change.upper], 0.0)
        found = replace(level, change=replace(change, lower=lower, upper=upper))
        return with_model_error(self.fit, found, self._range, reach.held | self._absent, reach.reached)

    def caveats(self, held: Held) -> list[str]:
        reach, found = self.reach(held), []
        if reach.unoriented:
            kept = int(np.sum(reach.reached & ~reach.directed))
            mutant = "a mutant measured against the wild type" + " (and intervals)" * (
                not self.fit.uncertainty
            )
            anchors = f"with {mutant}, with five signed targets, or "
            remedy = anchors * isinstance(self.fit, Fit) + "with --trust if the mRNA stands for the activity."
            sentences = [
                f"The data do not fix which way the activity of {listing(reach.unoriented, 5)} moves, and an "
                "mRNA can run against it.",
                f"So no direction is given for {plural(kept, 'gene')}." * bool(kept),
                "The bands downstream hold both directions." * bool(self.fit.uncertainty),
                f"Fit again {remedy}",
            ]
            found.append(" ".join(filter(None, sentences)))
        after, limits = self._estimate(held)[1], self._range
        beyond = ((after < limits.lowest) | (after > limits.highest)).any(axis=1)
        if (beyond := beyond & (reach.directed if held else True) & ~reach.held & ~self._absent).any():
            genes = listing(np.array(self.fit.network.genes)[beyond].tolist(), 5)
            found.append(
                f"The equations go far beyond all that was measured, and were cut short, for {genes}."
            )
        return found


@dataclass(frozen=True, eq=False)
class Equilibria(_MrnaStrain):
    """The strain that changes are made to, under a regression."""

    fit: Regression

    def _curves(self, held: Held, values: Floats) -> Curves:
        usual = self.usual.held
        return equilibrium(self.fit, usual, values), equilibrium(self.fit, {**usual, **held}, values)

    def _at_estimate(self, held: Held) -> Curves:
        return self._curves(held, self.fit.values)

    def _draws(self, held: Held) -> Iterator[Curves]:
        return map(partial(self._curves, held), draw_batches(self.fit, self.times))


@dataclass(frozen=True, eq=False)
class ReferenceStrain(_MrnaStrain):
    """The strain that changes are made to, under the equations. It is integrated once, for all of them."""

    fit: Fit
    settled: bool  # a strain is grown with its change
    best: Floats  # `seen_levels` at the estimate
    drawn: list[Floats]  # and at each of the `draw_batches`

    @classmethod
    def of(
        cls, fit: Fit, usual: Scenario, times: Floats, settled: bool, runner: Runner | None = None
    ) -> "ReferenceStrain":
        """With no `runner`, it can `predict` but has no bands."""
        levels = partial(seen_levels, fit.drawn.system, scenario=usual, times=times, tolerance=ROUGH)
        drawn = (
            runner.map("Simulating the unperturbed network", levels, draw_batches(fit, times))
            if runner
            else []
        )
        best = seen_levels(fit.problem.system, fit.values, usual, times)
        # Where a strain ends does not depend on when the change was made.
        return cls(fit, usual, times, settled and bool(np.isfinite(times).any()), best, drawn)

    def _at_estimate(self, held: Held) -> Curves:
        fit, released = self.fit, self._released(self.fit.problem, held)
        scenario = self._scenario(held, self._moved_at_rest(held) if self.settled else set())
        return self._curves(fit.problem, released, scenario, PRECISE, fit.values, self.best)

    def _draws(self, held: Held) -> Iterator[Curves]:
        """A resting effect that was not shown is still possible, so the bands hold it."""
        fit, scenario = self.fit, self._scenario(held, self.fit.problem.model.reached_by(held))
        curves = partial(self._curves, fit.drawn, self._released(fit.drawn, held), scenario, ROUGH)
        return map(curves, draw_batches(fit, self.times), self.drawn)

    def caveats(self, held: Held) -> list[str]:
        reach, found = self.reach(held), super().caveats(held)
        moving = set(np.array(self.fit.network.genes)[reach.directed & ~reach.held].tolist())
        if self.settled and (unshown := moving - self._moved_at_rest(held)):
            found.append(
                f"No mutant showed a change before time 0 in {plural(len(unshown), 'gene')} downstream of "
                f"{listing(held)}, so none is predicted."
            )
        return found

    def _moved_at_rest(self, held: Held) -> set[str]:
        """The genes that may differ at time 0. A wild type's course does not show a resting activity."""
        fit, model = self.fit, self.fit.problem.model
        if not fit.was_estimated:
            return model.reached_by(held)
        table = fit.table
        estimated = set(table.regulator[table.free & (table.kind == WEIGHT)].tolist())
        found = model.reached_by([gene for gene in held if gene in fit.trusted or gene not in estimated])
        data, noise = fit.problem.measurements, fit.problem.noise.variance
        for series in data.conditions:
            if not (series.perturbed and set(series.perturbed) <= held.keys()):
                continue
            for own, usual in ((series.replicates, one.replicates) for one in wild_types_of(data, series)):
                if model.deletion.can_compare(data, series) and own.times[0] == usual.times[0] in (0, np.inf):
                    with np.errstate(divide="ignore"):
                        error = np.sqrt(noise * (1 / own.count[:, 0] + 1 / usual.count[:, 0]))
                    differs = np.abs(own.mean - usual.mean[:, :1])[:, 0] > confidence.Z * error
                    found |= model.reached_by(series.perturbed) & set(np.array(data.genes)[differs].tolist())
        return found

    def _scenario(self, held: Held, at_rest: set[str]) -> Scenario:
        usual = self.usual
        settling = sorted(at_rest.difference(usual.held).union(held)) if self.settled else []
        return replace(usual, held={**usual.held, **held}, settled=tuple(settling))

    def _released(self, problem: Problem, held: Held) -> Problem:
        """The data of a followed regulator do not show what the change would do, but its equation does."""
        reached = problem.model.reached_by(held).difference(self.usual.held)
        return problem.following(set(problem.model.followed) - reached)

    def _curves(
        self,
        fitted: Problem,
        released: Problem,
        scenario: Scenario,
        tolerance: float,
        values: Floats,
        before: Floats,
    ) -> Curves:
        """The effect is taken from the `released` equations, and laid over the fitted curves."""
        usual, after, genes = self.usual, before.copy(), fitted.network.genes
        changed = {gene: level for gene, level in scenario.held.items() if usual.held.get(gene) != level}
        if reached := fitted.model.reached_by(changed).difference(scenario.held):
            system, rows = released.system, among(genes, reached)
            moved = seen_levels(system, values, scenario, self.times, tolerance, reached)
            if released is not fitted:
                unmoved = seen_levels(system, values, usual, self.times, tolerance, reached)
                moved = _moved(fitted, before, unmoved, moved)
            after[..., rows, :] = moved[..., rows, :]
        for gene, level in changed.items():
            after[..., genes.index(gene), :] = level
        return fitted.as_measured(before, values, usual), fitted.as_measured(after, values, scenario)


def _moved(fitted: Problem, levels: Floats, start: Floats, end: Floats) -> Floats:
    """The levels, changed as `start` changes into `end`.

    The change is a difference on the fitting scale. Linear data do not pin down a level near zero well
    enough to divide by it.
    """
    if fitted.kinetics.additive:
        return levels + end - start
    if not fitted.observation.logarithmic:
        return np.maximum(levels + end - start, 0.0)
    floor = np.maximum(fitted.observation.offset * fitted.observation.typical, NEGLIGIBLE_LEVEL)[:, None]
    change = (np.maximum(end, 0.0) + floor) / (np.maximum(start, 0.0) + floor)
    return np.maximum((levels + floor) * change - floor, NEGLIGIBLE_LEVEL)
