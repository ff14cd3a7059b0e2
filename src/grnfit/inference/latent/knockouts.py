"""What a mutant would lose, as a change of the log2 levels.

A mutant that was measured gives its fitted difference from the wild type. For any other, the regulator's
activity stays at rest, and each target loses a share of the response that is credited to it. A wild type's
course cannot show what a regulator does at rest, so that change is 0 at time 0.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnfit.inference.latent import constants
from grnfit.inference.latent.fit import ALL, Course, LatentFit
from grnfit.numerics import Floats, Ints, confidence

_CASCADE = 4  # regulators that act by their mRNA, in a row, through which a change is passed on


@dataclass(frozen=True, eq=False)
class Mutants:
    """The mutants of one fitted condition. Changes and their variances are genes x times."""

    fit: LatentFit
    condition: int
    times: Floats

    @cached_property
    def course(self) -> Course:
        return self.fit.course(self.condition, self.times)

    @cached_property
    def _activities(self) -> Floats:
        return self.course.at(self.fit.curves.value)

    @cached_property
    def _production(self) -> Floats:
        return self.fit.by_gene(self.fit.weights) @ self._activities

    @cached_property
    def _modelled(self) -> Floats:
        return self.fit.response(self.course, self._production)

    @cached_property
    def start(self) -> int:
        """The knot from which the response is counted. A steady state has that of its wild type."""
        knots, series = self.fit.knots, self.fit.expression.conditions[self.condition]
        return int(
            np.searchsorted(
                knots.condition, self.condition if series.is_course else knots.wild_types[self.condition]
            )
        )

    @cached_property
    def _drive(self) -> Floats:
        return np.nan_to_num(self.course.at(self.fit.rest) - self.fit.rest[:, [self.start]])

    @cached_property
    def _resting_activities(self) -> Floats:
        return self.fit.curves.value[:, [self.start]]

    @cached_property
    def _since_rest(self) -> Floats:
        return self._activities - self._resting_activities

    @cached_property
    def _response(self) -> Floats:
        return self._modelled - self.fit.by_gene(self.fit.weights) @ self._resting_activities + self._drive

    def _moved(self, by: Floats, genes: Ints | slice = ALL) -> Floats:
        return self.fit.response(self.course, self._production[genes] + by, genes) - self._modelled[genes]

    def measured(self, held: Mapping[str, float]) -> list[int]:
        """The fitted strains that between them have as many of these changes as can be, each once."""
        conditions, knots = self.fit.expression.conditions, self.fit.knots
        left, found = dict(held), []
        for number in np.argsort([-len(one.perturbed) for one in conditions], kind="stable").tolist():
            one = conditions[number]
            if number != self.condition == knots.wild_types[number] and one.perturbed:
                alike = all(left.get(gene) == 0 for gene in one.deleted) and all(
                    left.get(forced.gene) and (left[forced.gene] - 1) * forced.direction > 0
                    for forced in one.forced
                )
                if alike and one.is_course == conditions[self.condition].is_course:
                    found.append(number)
                    left = {gene: level for gene, level in left.items() if gene not in one.perturbed}
        return found

    def unmeasured(self, held: Mapping[str, float]) -> list[str]:
        shown = {
            gene
            for number in self.measured(held)
            for gene in self.fit.expression.conditions[number].perturbed
        }
        return [gene for gene in held if gene not in shown and gene in self.fit.acting]

    def change(self, held: Mapping[str, float], settled: bool = True) -> tuple[Floats, Floats]:
        """Losses do not add up in a double mutant: it has the largest fall of the singles, and rise."""
        parts = [self._shown(number, settled) for number in self.measured(held)]
        if rest := self.unmeasured(held):
            parts.append(self._predicted({gene: held[gene] for gene in rest}, settled))
        if not parts:
            return (np.zeros((len(self.fit.network.genes), self.times.size)),) * 2
        changes, variances = np.array(parts).transpose(1, 0, 2, 3)
        change = changes.max(axis=0, initial=0.0) + changes.min(axis=0, initial=0.0)
        # How two losses combine is not known: they may add up, or stand in for each other.
        doubt = (
            np.abs(changes).sum(axis=0) - np.abs(changes).max(axis=0) * (1 - constants.LOST_SHARE_SPREAD)
        ) * (len(parts) > 1)
        return change, variances.max(axis=0) + (doubt / confidence.Z) ** 2

    def _shown(self, number: int, settled: bool) -> tuple[Floats, Floats]:
        fit, times = self.fit, np.append(0.0, self.times)
        change = np.nan_to_num(fit.log_levels(number, times) - fit.log_levels(self.condition, times))
        variance = fit.level_errors(number, times) ** 2 + fit.level_errors(self.condition, times) ** 2
        series = fit.expression.conditions[number]
        if series.is_course and fit.expression.against_own_start(series):
            change -= change[:, :1]
        elif not settled:  # the resting effect builds up at each mRNA's own pace
            change -= change[:, :1] * np.exp(-np.outer(fit.rates, times))
        return change[:, 1:], variance[:, 1:]

    def lost_response(self, genes: Collection[str], acting: Floats) -> Floats:
        """On the whole grid, where each edge of these regulators loses the share `acting` of its part."""
        fit = self.fit
        own = np.isin(fit.acting, list(genes))[fit.ends[1]]
        whole, lost = (fit.by_gene(fit.weights * share * own) @ self._since_rest for share in (1.0, acting))
        return self._lost(ALL, whole, lost, fit.by_gene(acting * own).max(axis=1).toarray().ravel())

    @cached_property
    def lost_by_edge(self) -> Floats:
        """Edges x the whole grid: what the target loses in the single mutant of the regulator."""
        fit, (targets, regulators) = self.fit, self.fit.ends
        whole = fit.weights[:, None] * self._since_rest[regulators]
        return self._lost(targets, whole, fit.stands_out[:, None] * whole, fit.stands_out)

    def _lost(self, genes: Ints | slice, whole: Floats, lost: Floats, acting: Floats) -> Floats:
        """`whole` is the regulators' part in the production of each of these genes, of which `lost` goes."""
        credited, response = -self._moved(-whole, genes), self._response[genes]
        # The drive is the rest of the same response, so it goes in the proportion that the regulator carries.
        carried = np.sum(credited * response, axis=1) / np.maximum(np.sum(response**2, axis=1), 1e-12)
        return self._moved(-lost, genes) - (np.clip(carried, 0, 1) * acting)[:, None] * self._drive[genes]

    def implied_rest(self, held: Mapping[str, float]) -> Floats:
        """Per gene: its change at rest, if each unmeasured mutant had the least activity that was seen.

        A deleted regulator cannot be more active than that, so one whose activity falls does act at rest.
        """
        fit, own = self.fit, self.course.own
        deleted = [gene for gene in self.unmeasured(held) if not held[gene]]
        change = fit.curves.value[:, own] - self._resting_activities
        clear = change < -constants.ORIENTED * np.sqrt(fit.curves.variance[:, own])
        fall = np.min(change * clear, axis=1) * np.isin(fit.acting, deleted)
        fall *= -2 * fall > change.max(axis=1)  # a dip before a rise is within the estimate's own error
        return fit.by_gene(fit.weights * fit.stands_out) @ fall

    @cached_property
    def _sampled_response(self) -> Floats:
        """It is 0 between the samples, and for a gene that is no target."""
        sampled = np.isin(self.course.grid, self.fit.expression.conditions[self.condition].times)
        return self._response * np.outer(np.isin(np.arange(len(self._response)), self.fit.ends[0]), sampled)

    @property
    def whole_response(self) -> float:
        """The sum of squares of all the targets' response."""
        return float(np.sum(self._sampled_response**2))

    def carried(self, genes: Collection[str]) -> float:
        """The part of the `whole_response` that is these regulators' together."""
        lost = self.lost_response(genes, self.fit.stands_out)
        return max(-float(np.sum(lost * self._sampled_response)), 0.0)

    def carried_by_each(self) -> Floats:
        """What `carried` gives for each regulator alone."""
        targets, regulators = self.fit.ends
        by_edge = -np.sum(self.lost_by_edge * self._sampled_response[targets], axis=1)
        return np.maximum(np.bincount(regulators, by_edge, len(self.fit.acting)), 0.0)

    def _predicted(self, held: Mapping[str, float], settled: bool) -> tuple[Floats, Floats]:
        fit = self.fit
        rows = np.array([fit.network.genes.index(gene) for gene in fit.acting])
        oriented, by_mrna = fit.verdicts.oriented[rows], np.arange(rows.size) >= len(fit.latent)
        acting = fit.stands_out * oriented[fit.ends[1]]
        deleted = [gene for gene, level in held.items() if not level]
        direct = self.lost_response(deleted, constants.LOST_SHARE * acting) + self._resting(deleted, settled)
        forced = np.log2([held.get(gene) or 1.0 for gene in fit.acting])[:, None]
        forced = forced * (settled | (self.course.grid > 0))
        passing, change = by_mrna & ~np.isin(fit.acting, list(held)), direct
        for _ in range(_CASCADE if by_mrna.any() else 0):
            change = direct + self._moved(
                fit.by_gene(fit.weights * acting) @ (forced + passing[:, None] * change[rows])
            )

        # The band allows for any share of the whole effect and, with no direction, for its opposite.
        whole = self.lost_response(deleted, np.ones(acting.size))
        passed = forced + passing[:, None] * change[rows]
        whole += self._moved(fit.by_gene(fit.weights) @ passed)
        unknown = (np.isin(fit.acting, list(held)) & ~oriented)[fit.ends[1]]
        unsure = np.isin(np.arange(len(whole)), fit.ends[0][unknown])[:, None]
        spread = np.where(unsure, 1 / confidence.Z, constants.LOST_SHARE_SPREAD) * whole
        size = np.mean(self._response[:, self.course.between.max(axis=1) == 1] ** 2, axis=1, keepdims=True)
        other = constants.STRAIN_SPREAD**2 + constants.STRAIN_SHARE**2 * size
        variance = (spread**2 + other)[:, self.course.wanted]
        return change[:, self.course.wanted], variance * (1 if fit.uncertainty else np.nan)

    def _resting(self, deleted: Collection[str], settled: bool) -> Floats:
        """The difference at rest that a single mutant showed under another treatment, or with no time."""
        fit, knots = self.fit, self.fit.knots
        found, start = np.zeros(self._modelled.shape), np.zeros(1)
        for gene in deleted:
            shown = [
                fit.log_levels(number, start) - fit.log_levels(knots.wild_types[number], start)
                for number, one in enumerate(fit.expression.conditions)
                if one.perturbed == one.deleted == (gene,) and knots.deletion.can_compare(fit.expression, one)
            ]
            found += np.nan_to_num(np.mean(shown, axis=0)) if shown else 0.0
        return found if settled else found * -np.expm1(-np.outer(fit.rates, self.course.grid))
