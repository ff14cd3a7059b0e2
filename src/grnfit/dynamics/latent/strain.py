"""The bands of a fit with activities, and of the strains that are simulated from it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from grnfit.dynamics.bands import Band
from grnfit.errors import InputError, listing, notices
from grnfit.expression.profiles import profiles
from grnfit.inference.constants import NEGLIGIBLE_EFFECT
from grnfit.inference.latent import constants
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.latent.knockouts import Mutants
from grnfit.numerics import Floats, confidence

_NAMED = 3
Held = Mapping[str, float]  # folds of the reference level; 0 deletes a gene


def chosen_condition(fit: LatentFit, name: str | None, held: Held) -> int:
    """The named one, or else the wild type in which these genes' mutants were measured, or carry most."""
    conditions = fit.expression.conditions
    if name is not None:
        number = [series.name for series in conditions].index(name)
        if gone := [gene for gene in held if gene in conditions[number].deleted]:
            raise InputError(f"{name} already lacks {listing(gone)}. Choose another --condition.")
        return number
    usual = [number for number, one in enumerate(conditions) if not one.perturbed] or [0]
    usual = [number for number in usual if conditions[number].is_course] or usual

    def merit(number: int) -> tuple[int, float]:
        mutants = Mutants(fit, number, fit.knots.times_of[number])
        if strains := mutants.measured(held):
            return len(strains), float(np.mean(mutants.change(held)[0] ** 2))
        return 0, mutants.carried(held)

    best = max(usual, key=merit) if held else usual[0]
    if len(usual) > 1:
        why = f", where {listing(held)} {'matter' if len(held) > 1 else 'matters'} most" if held else ""
        chosen = f"This is the condition {conditions[best].name}{fit.common_names.in_text(why)}."
        notices.warning(f"{chosen} Choose another with --condition.")
    return best


@dataclass(frozen=True, eq=False)
class LatentStrain:
    """One fitted condition, whose genes can be deleted."""

    mutants: Mutants
    settled: bool = True

    @classmethod
    def of(cls, fit: LatentFit, condition: int, times: Floats, settled: bool = True) -> "LatentStrain":
        return cls(Mutants(fit, condition, times), settled)

    @cached_property
    def _usual(self) -> tuple[Floats, Floats]:
        fit, place = self.mutants.fit, (self.mutants.condition, self.mutants.times)
        return fit.log_levels(*place), fit.level_errors(*place)

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        """A little beyond each gene's own values."""
        values = profiles(self.mutants.fit.logged)
        lowest, highest = (ends.reduce(values, axis=1, keepdims=True) for ends in (np.fmin, np.fmax))
        return lowest - constants.HEADROOM, highest + constants.HEADROOM

    def fitted(self) -> Band:
        level, error = self._usual
        return self._measured(level + confidence.Z * error * np.array([0, -1, 1])[:, None, None], {})

    def band(self, held: Held) -> Band:
        fit, (level, error) = self.mutants.fit, self._usual
        if raised := [gene for gene in self.mutants.unmeasured(held) if held[gene] and gene in fit.latent]:
            raise InputError(
                f"The mRNA of {listing(raised)} does not set its activity in this fit, so only a strain that "
                "was measured can show what more or less of it does. Delete it with --knockout, or fit with "
                "--trust if its mRNA does stand for its activity."
            )
        change, variance = self.mutants.change(held, self.settled)
        rest = (
            np.sort([self.mutants.implied_rest(held), np.zeros(len(level))], axis=0)[..., None] * self.settled
        )
        lowest, highest = np.fmin(self._limits[0], level), np.fmax(self._limits[1], level)

        change = np.clip(change, lowest - level, highest - level)

        def banded(variance: Floats) -> Floats:
            below, above = change + rest + confidence.Z * np.sqrt(variance) * np.array([-1, 1])[:, None, None]
            margin = constants.HEADROOM  # so that a value at the limit still has a band
            return np.clip(level + np.array([change, below, above]), lowest - margin, highest + margin)

        levels, changes = banded(variance + error**2), banded(variance) - level
        for gene, fold in held.items():
            row = fit.network.genes.index(gene)
            rest = fit.log_levels(self.mutants.condition, np.zeros(1))[row]
            levels[:, row] = rest + np.log2(fold) if fold else np.nan
            changes[:, row] = levels[:, row] - level[row]
        return self._measured(levels, held, Band(self.mutants.times, *changes))

    def _measured(self, logs: Floats, held: Held, change: Band | None = None) -> Band:
        fit, logged = self.mutants.fit, self.mutants.fit.expression.scale.logged
        found = fit.observation.measured_values(logs)
        found = found if logged else np.maximum(found, 0.0)
        deleted = [
            *fit.expression.conditions[self.mutants.condition].deleted,
            *(gene for gene in held if not held[gene]),
        ]
        found[:, np.isin(fit.network.genes, deleted)] = -np.inf if logged else 0.0
        return Band(self.mutants.times, found[0], found[1], found[2], change)

    def caveats(self, held: Held) -> list[str]:
        return list(self._caveats(held))

    def _caveats(self, held: Held) -> Iterator[str]:
        mutants, fit = self.mutants, self.mutants.fit
        strains = [fit.expression.conditions[number].name for number in mutants.measured(held)]
        if strains:
            yield (
                f"This mutant was measured: the change is the fitted one of {listing(strains)}."
                if len(strains) == 1 and not mutants.unmeasured(held)
                else f"The change builds on the measured {listing(strains)}. Their losses are not added up, "
                "since the largest is the better guess."
            )
        series = fit.expression.conditions[mutants.condition]
        if strains and any(held.values()):
            yield "The change is that of the measured strain's own level, whatever fold was asked for."
        if held and series.is_course and mutants.times.max() > series.times.max():
            yield "Activities and drives are taken to stay as they were at the last sample."
        for gene in (gene for gene in mutants.unmeasured(held) if not held[gene]):
            rest = pd.Series(mutants.implied_rest({gene: 0.0}), fit.network.genes).drop(gene)
            rest = rest[rest.abs().nlargest(_NAMED).index]
            if not fit.verdicts.oriented[fit.network.genes.index(gene)]:
                remedy = "" if gene in fit.latent else f", or --trust {gene} if its mRNA shows its activity"
                yield (
                    f"Nothing shows which way the activity of {gene} moves, so no change is predicted, and "
                    f"the bands hold both directions. Give its mutant, five signed targets (--prior){remedy}."
                )
            elif (shown := rest[rest.abs() > NEGLIGIBLE_EFFECT]).size:
                named = (f"{name} {'higher' if one > 0 else 'lower'}" for name, one in shown.items())
                when = "before time 0" if series.is_course else "without the treatment"
                yield (
                    f"The activity of {gene} falls, so its mutant has probably responded {when} "
                    f"({listing(named)}). The change is only the response that it then loses, and the "
                    "band allows for that difference at rest."
                )
            else:
                yield "This is the response that a mutant loses. Only the mutant can show a change at rest."
