"""Simulated deletions and overexpression, and their check against the mutants that were measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from grnfit.dynamics.bands import Band
from grnfit.dynamics.latent.strain import LatentStrain, chosen_condition
from grnfit.dynamics.options import SimulateOptions
from grnfit.dynamics.strains import Equilibria, ReferenceStrain, SimulatedStrain
from grnfit.dynamics.tables import curve_table, curve_times, dense_times
from grnfit.errors import Faults, InputError, listing, notices, plural, time_in_words
from grnfit.expression import Condition
from grnfit.expression.design import wild_types_of
from grnfit.expression.measurements import Replicates
from grnfit.inference.constants import NEGLIGIBLE_EFFECT
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.observation import observation_of
from grnfit.inference.ridge import Regression
from grnfit.model.deletion import Deletion
from grnfit.model.scenario import Scenario
from grnfit.numerics import Floats
from grnfit.tasks import Runner

_MOST_MUTANTS = 200
_MOST_ROWS = 50_000_000
_SHOWN = 5  # of the strains, their genes and the caveats


@dataclass(frozen=True)
class MutantCheck:
    """The root mean squared errors of simulated knockouts, over the genes downstream of each deletion."""

    mutants: int
    error: float
    error_of_no_change: float

    def __str__(self) -> str:
        verdict = "better" if self.error < self.error_of_no_change else "no better"
        return (
            f"On {plural(self.mutants, 'mutant')} in the data, simulated knockouts do {verdict} than "
            f"a guess of no change: they miss the genes downstream by {self.error:.3g}, against "
            f"{self.error_of_no_change:.3g}. Those mutants were fitted, so expect less of a new one."
        )


def check_on_mutants(fit: Fit) -> MutantCheck | None:
    """None if no deletion was measured whose effect on another gene is predicted."""
    strains = zip(fit.expression.conditions, fit.problem.measured, strict=True)
    mutants = [(series, measured) for series, measured in strains if series.deleted and not series.forced]
    found = [misses for mutant in mutants[:_MOST_MUTANTS] if (misses := _misses(fit, *mutant)).size]
    if not found:
        return None
    return MutantCheck(len(found), *np.sqrt(np.mean(np.hstack(found) ** 2, axis=1)).tolist())


def _misses(fit: Fit, series: Condition, measured: Replicates) -> Floats:
    """A row for the simulated knockout, and one for the wild type's curves."""
    problem, observation = fit.problem, fit.observation
    wild_types = wild_types_of(problem.expression, series)
    usual = Scenario.of(wild_types[0]) if wild_types else replace(Scenario.of(series), held={})
    times, held = np.append(0.0, measured.times), dict.fromkeys(series.deleted, 0.0)
    strain = ReferenceStrain.of(fit, usual, times, problem.model.deletion.settled)
    if strain.reach(held).directed.sum() <= len(held):
        return np.zeros((2, 0))
    curves = strain.predict(held)[::-1]
    guesses = np.array([observation.fitting_values(curve) for curve in curves])
    downstream = problem.model.reached_by(series.deleted)
    rows = np.isin(problem.network.genes, list(downstream))
    guesses = guesses[:, rows]
    own_start = problem.expression.against_own_start(series) and series.is_course
    guesses = guesses[:, :, 1:] - guesses[:, :, :1] * own_start
    misses = (guesses - measured.mean[rows]) * observation.error_unit[rows, None]
    return misses[:, (measured.count[rows] > 0) & np.isfinite(misses).all(axis=0)]


def simulate(
    fit: Estimate, knockout: Iterable[str], options: SimulateOptions, runner: Runner
) -> pd.DataFrame:
    """The unperturbed network; the one with all the named changes together; and each single knockout."""
    if isinstance(fit, Regression) and fit.expression.scale.logged:
        raise InputError(
            "A regression on logarithms cannot be simulated. Fit linear data, or use --method joint."
        )
    faults, genes, knockout = Faults(), fit.network.genes, list(knockout)
    with faults.collecting():
        moments = _moments(fit, options["times"], options["steady_state"])
    with faults.collecting():
        together = _held_levels(fit, knockout, options["overexpress"] or {})
    with faults.collecting():
        usual = usual_scenario(fit, options["condition"])
    if options["deletion"] and not (knockout or options["overexpress"] or options["each_knockout"]):
        faults.add("--deletion says when a change is made. Add --knockout or --overexpress, or leave it out.")
    elif (
        options["deletion"]
        and (options["steady_state"] or isinstance(fit, Regression))
        and options["times"] is None
    ):
        faults.add(
            "--deletion says when a change is made, which does not alter a steady state. Leave it out."
        )
    faults.raise_if_any()
    if not fit.converged:
        notices.warning("The fit did not converge, so these curves may be far off.")
    strains = [{}, together, *({gene: 0.0} for gene in genes if options["each_knockout"])]
    if isinstance(fit, LatentFit):
        # A gene that regulates nothing changes nothing, and a genome has thousands.
        strains[2:] = [held for held in strains[2:] if fit.network.targets[next(iter(held))]]
        condition = chosen_condition(fit, options["condition"], together)
        if options["times"] is None and not options["steady_state"]:
            moments = dense_times(fit, [fit.expression.conditions[condition]])
    _refuse_above_forced(fit, usual, {gene for held in strains for gene in held})
    scenarios = {_label(held): _in_model_units(fit, held) for held in strains}
    if (rows := len(scenarios) * len(genes) * moments.size) > _MOST_ROWS:
        raise InputError(
            f"That is {rows:,} rows, above the limit of {_MOST_ROWS:,}. Ask for fewer times or knockouts."
        )
    strain: SimulatedStrain
    if isinstance(fit, Fit):
        settled = Deletion.named(options["deletion"] or fit.problem.model.deletion).settled
        strain = ReferenceStrain.of(fit, usual, moments, settled, runner)
    elif isinstance(fit, LatentFit):
        settled = Deletion.named(options["deletion"] or fit.knots.deletion).settled
        strain = LatentStrain.of(fit, condition, moments, settled)
    else:
        strain = Equilibria(cast(Regression, fit), usual, moments)
    found = runner.map("Simulating", partial(_band, strain), scenarios.values())
    bands = dict(zip(scenarios, found, strict=True))
    caveats = list(dict.fromkeys(one for held in scenarios.values() for one in strain.caveats(held)))
    for sentence in caveats[:_SHOWN]:
        notices.warning(fit.common_names.in_text(sentence))
    if len(caveats) > _SHOWN:
        notices.warning(
            f"There are {len(caveats) - _SHOWN:,} more such notes. Simulate one knockout for its own."
        )
    moving = [name or "the unperturbed network" for name in bands if np.isnan(bands[name].value).any()]
    if moving and not isinstance(fit, LatentFit):
        notices.warning(f"These do not settle, so their late values are left empty: {listing(moving)}.")
    if len(scenarios) > 1 and isinstance(fit, Fit) and (check := check_on_mutants(fit)):
        notices.warning(str(check))
    return curve_table(fit, "knockout", bands)


def _band(strain: SimulatedStrain, held: Mapping[str, float]) -> Band:
    return strain.band(held)


def finding(table: pd.DataFrame, genes: Sequence[str]) -> str:
    """What a table of `simulate` shows: the genes that clearly change in each strain, the largest first."""
    strains = [
        _changes(str(name), rows, genes) for name, rows in table.groupby("knockout", sort=False) if name
    ]
    if not strains:
        return "Only the unperturbed strain was simulated. Add --knockout or --overexpress for a change."
    lines = [text for _, text in sorted(strains, key=lambda strain: -strain[0])[:_SHOWN]]
    if len(lines) > 1:  # each then gets its first sentence alone
        lines = [text.partition(" The largest")[0] for text in lines]
    more = [f"The table has {plural(len(strains) - _SHOWN, 'more strain')}."] * (len(strains) > _SHOWN)
    return "\n".join([*lines, *more])


def _changes(name: str, rows: pd.DataFrame, genes: Sequence[str]) -> tuple[int, str]:
    """How many genes change in one strain, and the lines that say so."""
    # A gene's own name may hold the marks that join a label's parts.
    label = f"+{name}+"
    held = [gene for gene in genes if f"+{gene}+" in label or f"+{gene}*" in label]
    strain = " and ".join(
        f"{'without' if f'+{gene}+' in label else 'with a set level of'} {gene}" for gene in held
    )
    rows, banded = rows[~rows.gene.isin(held)], rows.change_lower.notna().any()
    clear = rows.change.abs() >= NEGLIGIBLE_EFFECT
    if banded:
        clear &= (rows.change_lower > 0) | (rows.change_upper < 0)
    largest = (
        rows[clear].sort_values("change", key=abs, ascending=False, kind="stable").drop_duplicates("gene")
    )
    count, how = len(largest), "clearly" if banded else "(with no bands to say how surely)"
    lines = [
        f"{strain[0].upper()}{strain[1:]}, {count or 'none'} of {plural(rows.gene.nunique(), 'other gene')} "
        f"{'changes' if count <= 1 else 'change'} {how}."
        + " The largest changes, in log2 units:"
        * bool(count)
    ]
    for row in largest.head(_SHOWN).to_dict("records"):
        bounds = f"  [{row['change_lower']:+.2f}, {row['change_upper']:+.2f}]" * bool(banded)
        timed = np.isfinite(row["time"])
        when = time_in_words(row["time"], row.get("time_unit"), 4) if timed else "steady state"
        lines.append(f"  {row['gene']}  {row['change']:+.2f}{bounds}  at {when}")
    return count, "\n".join(lines)


def _moments(fit: Estimate, times: Sequence[float] | None, steady_state: bool) -> Floats:
    if times is None:
        times = [] if steady_state else list(curve_times(fit))
    if not all(time >= 0 for time in times):
        raise InputError("Times to simulate must be zero or later.")
    if np.isfinite(times).any() and not (fit.expression.courses or _has_known_rates(fit)):
        raise InputError(
            "Steady states alone do not show how fast the genes respond. Leave out --time, or fit with time "
            "courses or known degradation rates."
        )
    return np.union1d(times, [np.inf] if steady_state else [])


def _has_known_rates(fit: Estimate) -> bool:
    return isinstance(fit, Fit) and len(fit.table.known_rates) == len(fit.network.genes)


def _refuse_above_forced(fit: Estimate, usual: Scenario, changed: set[str]) -> None:
    """A change is passed on by the equations, which a forced gene does not obey in its own condition."""
    reached = fit.network.with_descendants(changed) - changed
    for series in fit.expression.conditions:
        if series.name == usual.condition and (forced := [o for o in series.forced if o.gene in reached]):
            raise InputError(
                f"{series.name} has {listing(map(str, forced))}, so a change upstream of that cannot be "
                "simulated there. Choose a wild type's --condition, and add --overexpress."
            )


def usual_scenario(fit: Estimate, name: str | None = None) -> Scenario:
    """The named condition, or else the start of the first wild-type series.

    That has its stimulus too, unless several series each have their own.
    """
    conditions = {series.name: series for series in fit.expression.conditions}
    if name is not None:
        if name not in conditions:
            raise InputError(f"There is no condition {name}. Choose from: {listing(conditions)}.")
        return Scenario.of(conditions[name])
    wild_types = [series for series in conditions.values() if not series.perturbed and series.is_course]
    if not wild_types:
        return Scenario()
    first = Scenario.of(wild_types[0])
    searched = isinstance(fit, Fit) and fit.hyperparameters.reach
    return replace(first, stimulus=None) if searched and len(wild_types) > 1 else first


def _held_levels(
    fit: Estimate, knockout: Iterable[str], overexpress: Mapping[str, float]
) -> dict[str, float]:
    held: dict[str, float] = {}
    faults = Faults()
    for name, fold in overexpress.items():
        if not 0 < fold < np.inf:
            faults.add(f"{name} cannot be overexpressed {fold:g}-fold. Give a number above zero.")
    levels = [(name, fold) for name, fold in overexpress.items() if 0 < fold < np.inf]
    for name, level in [*((name, 0.0) for name in knockout), *levels]:
        with faults.collecting():
            if held.setdefault(fit.find(name), level) != level:
                faults.add(f"{name} is given two different levels. Keep one.")
    faults.raise_if_any()
    return held


def _in_model_units(fit: Estimate, folds: Mapping[str, float]) -> dict[str, float]:
    observation = (
        observation_of(fit.expression, in_data_units=True) if isinstance(fit, Regression) else fit.observation
    )
    typical, genes = observation.typical, fit.network.genes
    return {gene: fold and fold * typical[genes.index(gene)] for gene, fold in folds.items()}


def _label(held: Mapping[str, float]) -> str:
    return "+".join(f"{gene}*{level:g}" if level else gene for gene, level in held.items())
