"""Bayesian A-optimal design: the knockout and the sampling times that remove most posterior variance.

The model is linearised at several plausible fits. At each, a reading y = J p + e with unit noise takes the
covariance C of the parameters to C - C J' (J C J' + I)^-1 J C. Times are chosen greedily, by the mean fall
in the summed variances. A fit with activities has its mutants ranked by the response that they would lose.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.mutants import advice, edge_shares, ranked_mutants
from grnfit.dynamics.analyze.refits import effective_noise, last_time
from grnfit.dynamics.simulation import usual_scenario
from grnfit.dynamics.verdicts import edge_verdicts, oriented_genes
from grnfit.errors import Faults, listing, plural
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.cost import Cost
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import initial_hyperparameters, noise_at
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.posing import in_standard_form
from grnfit.inference.problem import Problem
from grnfit.inference.uncertainty import as_standard, drawn_problem, posterior_cost
from grnfit.model.scenario import Scenario, sensitivities
from grnfit.numerics import Floats, Ints
from grnfit.numerics.integrator import ROUGH
from grnfit.tasks import Runner

_SHARPEST = 1e5  # a reading's spread over its noise
_MOST_DRAWS, _LEAST_KNOCKOUTS, _MOST_UNKNOWNS, _MOST_TIMES = 8, 10, 2_000, 50
_BUDGET = 2.5e10  # in draws x strains x times x genes x unknowns^2: a few seconds
_SPAN_SHARES = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2, 2])
_MOST_EXPERIMENTS, _MOST_TICKS = 20, 10
_WRONG_TIMES = f"Give from 1 to {_MOST_TIMES} times to choose from, each later than zero."


@dataclass(frozen=True, eq=False)
class GaussianPosteriors:
    """Gaussian approximations to the present posterior, one around each of several draws."""

    values: Floats  # draws x rows of the parameter table
    root: Floats  # draws x unknowns x unknowns: a square root of the covariance, in the parameters' own units
    wanted: Ints  # the unknowns to narrow

    @classmethod
    def around(cls, problem: Problem, cost: Cost, values: Floats, wanted: Ints) -> "GaussianPosteriors":
        rows = problem.system.unknown_rows
        roots = [
            LaplaceCovariance.at(cost, problem.to_point(draw)).colour(np.eye(rows.size)).T
            * np.where(problem.logged, draw[rows], 1.0)[:, None]
            for draw in values
        ]
        return cls(values, np.array(roots), wanted)

    @property
    def variance(self) -> Floats:
        """Of each wanted unknown."""
        return np.mean(np.sum(self.root[:, self.wanted] ** 2, axis=2), axis=0)


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """The best times at which to sample one strain, with the variance that they would remove."""

    chosen: list[int]  # places among the times, the most useful first
    removed: Floats  # per wanted unknown
    removed_by_one: Floats  # per time sampled alone, summed over the wanted unknowns


def design_for_strain(
    problem: Problem,
    posteriors: GaussianPosteriors,
    error: Floats,
    times: Floats,
    samples: int,
    scenario: Scenario,
) -> SamplingDesign:
    """The best times for a strain. `error` is that of each gene's mean at one time, or infinite."""
    error = np.where(np.isin(problem.network.genes, list(scenario.held)), np.inf, error)
    seen, slopes = np.isfinite(error), []
    for values in posteriors.values:
        levels, derivatives = sensitivities(problem.system, values, scenario, times, ROUGH)
        scaled = (problem.observation.fitting_slope(levels) / error[:, None])[seen, :, None] * derivatives[
            seen
        ]
        # A level that is never reached tells nothing.
        slopes.append(np.where(np.isfinite(scaled), scaled, 0.0).transpose(1, 0, 2))
    readings = _product(np.array(slopes), posteriors.root)
    return choose_times(readings, posteriors.root[:, posteriors.wanted], samples)


def _product(readings: Floats, matrices: Floats) -> Floats:
    """Each draw's readings times its matrix, as one product for all of the times."""
    draws, times, genes, size = readings.shape
    return (readings.reshape(draws, times * genes, size) @ matrices).reshape(
        draws, times, genes, matrices.shape[2]
    )


def choose_times(readings: Floats, wanted: Floats, samples: int) -> SamplingDesign:
    """Take the time that removes most variance, given those already taken, and so on.

    `readings` (draws x times x genes x n) and `wanted` (draws x unknowns x n) are linear in the same n
    standard normal variables. A reading also has standard normal noise of its own.
    """
    # An unstable draw's readings grow without bound, and their own noise would be lost to rounding.
    readings = readings / np.maximum(np.abs(readings).max(axis=3, keepdims=True) / _SHARPEST, 1.0)
    own = readings @ _transposed(readings) + np.eye(readings.shape[2])
    shared = _product(readings, _transposed(wanted))
    chosen: list[int] = []
    explained: list[Floats] = []  # each reading's covariance with what an earlier sample newly told
    removed, alone = np.zeros(wanted.shape[1]), np.zeros(0)
    while True:
        whiten = np.linalg.inv(np.linalg.cholesky(own))
        told = whiten @ shared
        gains = np.mean(np.sum(told**2, axis=2), axis=0)
        totals = gains.sum(axis=1)
        alone = alone if chosen else totals.copy()
        totals[chosen] = -np.inf
        chosen.append(best := int(np.argmax(totals)))
        removed += gains[best]
        if len(chosen) == min(samples, totals.size):
            return SamplingDesign(chosen, removed, alone)
        cross = _product(readings, _transposed(readings[:, best]))
        for earlier in explained:
            cross -= earlier @ _transposed(earlier[:, [best]])
        explained.append(latest := cross @ _transposed(whiten[:, [best]]))
        own -= latest @ _transposed(latest)
        shared -= latest @ told[:, [best]]
        own[:, best] = np.eye(readings.shape[2])  # spent; the update holds only for the other times


def _transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(-1, -2)


class NextExperiment(Analysis):
    """A ranking of knockouts and sampling times by what they would show."""

    kind, heading = "next-experiment", "What to measure next"

    def _fill(self, figure: Drawing) -> None:
        """The best experiments, and the worth of each sampling time."""
        from matplotlib.ticker import PercentFormatter

        from grnfit.dynamics.analyze.panels import height, ranked_bars, shown
        from grnfit.page.style import PALETTE

        table = self.table[:_MOST_EXPERIMENTS]
        figure.set_size_inches(10, height(len(table)))
        ranking, timing = figure.subplots(1, 2)
        colours = [PALETTE[0 if name.startswith("delete") else 2] for name in table.experiment]
        anchors = table.get("anchors", [0] * len(table))  # rankings saved by 0.1.0 have none
        narrows = "narrowing" in table
        lengths, places = (
            (table.narrowing, [""] * len(table)) if narrows else (table.share_of_response, table.condition)
        )
        labels = [
            f"{length:.1%}"
            + (
                f", tests {plural(count, 'sign')}" * bool(count)
                if narrows
                else f" ({place})" * (len(set(places)) > 1)
            )
            for length, count, place in zip(lengths, anchors, places, strict=True)
        ]
        ranked_bars(ranking, table.experiment, lengths, colours, labels)
        if any(anchors) or not narrows:
            ranking.margins(x=0.6)
        ranking.locator_params(axis="x", nbins=5)
        ranking.xaxis.set_major_formatter(PercentFormatter(1.0))
        ranking.set_xlabel(
            f"expected narrowing of {self.facts['edges']} edges"
            if narrows
            else "share of the targets' response"
        )
        order = ", by the signs that they test" * (narrows and any(anchors))
        ranking.set_title(f"Experiments{order}{shown(len(table), len(self.table))}")

        grid = self.tables["times"].pivot(
            index="experiment", columns="time", values="narrowing" if narrows else "lost_response"
        )
        image = timing.imshow(grid.loc[table.experiment], aspect="auto", cmap="Blues", vmin=0)
        times = grid.columns.to_numpy()
        for row, chosen in enumerate(table.times):
            columns = np.flatnonzero(np.isin([f"{time:g}" for time in times], _spelled(chosen)))
            timing.plot(
                columns, [row] * columns.size, "o", color="white", markeredgecolor="black", markersize=5
            )
        ticks = np.arange(0, times.size, -(-times.size // _MOST_TICKS))
        timing.set_xticks(ticks, [f"{time:g}" for time in times[ticks]])
        unit = self.tables["times"].get("time_unit")
        label = "time" if unit is None else f"time ({unit.iloc[0]})"
        timing.set(yticks=[], xlabel=label, title="Each time alone (dots: the best set)")
        figure.colorbar(
            image,
            ax=timing,
            format=PercentFormatter(1.0) if narrows else None,
            label="" if narrows else "response lost (log2)",
        )


def next_experiment(
    fit: Fit | LatentFit,
    *,
    exclude: str | Iterable[str] = (),
    times: Iterable[float] | None = None,
    samples: int = 3,
    runner: Runner,
) -> NextExperiment:
    faults, excluded = Faults(), set()
    for name in [exclude] if isinstance(exclude, str) else exclude:
        with faults.collecting():
            excluded.add(fit.network.find(name))
    given = None if times is None else np.unique(np.array(list(times), dtype=float))
    if given is not None and not (0 < given.size <= _MOST_TIMES and np.all(given > 0)):
        faults.add(_WRONG_TIMES)
    if isinstance(fit, LatentFit):
        faults.raise_if_any()
        tables = ranked_mutants(fit, _knockouts(fit, excluded), given, samples)
        named = {"best": tables["experiments"].experiment[0], "excluded": ", ".join(sorted(excluded))}
        return NextExperiment._about(fit, advice(fit, tables), tables, named)
    problem, unknowns = fit.problem, fit.problem.system.unknown_rows
    moments = _usual_times(problem) if given is None else given
    if given is None and not moments.size:
        faults.add(_WRONG_TIMES)
    if unknowns.size > _MOST_UNKNOWNS:
        faults.add(
            f"Experiments can be ranked for up to {_MOST_UNKNOWNS:,} free parameters, and this fit has "
            f"{unknowns.size:,}. Fit the part of the network that interests you."
        )
    rows, which = _edges_to_narrow(fit)
    if not rows.size:
        faults.add("The fit has no free weight for an experiment to narrow.")
    faults.raise_if_any()

    reference = _new_course(fit)
    # A strain known only at steady state has no starting levels of its own.
    strains = {
        series.name: Scenario.of(series)
        if np.isfinite(series.times).any()
        else replace(reference, held=Scenario.of(series).held)
        for series in problem.expression.conditions
    }
    unanchored = edge_shares(fit).loc[_unanchored(fit, rows)].groupby("regulator")
    counts, shares = unanchored.size(), unanchored.sum()
    open_edges = Counter(problem.table.regulator[rows].tolist())
    genes = sorted(_knockouts(fit, excluded), key=lambda gene: (-shares.get(gene, 0), -open_edges[gene]))
    affordable = int(_BUDGET / (moments.size * len(problem.network.genes) * unknowns.size**2))
    shortlist = genes[: max(affordable - len(strains), _LEAST_KNOCKOUTS)]
    scenarios = [*strains.values(), *(replace(reference, held={gene: 0.0}) for gene in shortlist)]

    standard = _standard_view(fit, runner)
    draws = fit.plausible_values[: np.clip(affordable // len(scenarios), 1, _MOST_DRAWS)]
    draws = draws if len(draws) > 1 else standard.values[None]
    wanted = standard.problem.system.unknowns_of(rows)
    posteriors = GaussianPosteriors.around(standard.problem, posterior_cost(standard), draws, wanted)
    count = problem.cells.count
    replicates = int(np.median(count[count > 0]))
    error = np.where(count.any(axis=0), effective_noise(standard) / np.sqrt(replicates), np.inf)
    designing = partial(design_for_strain, standard.problem, posteriors, error, moments, samples)
    designs = runner.map("Trying experiments", designing, scenarios)

    names = [*(f"resample {name}" for name in strains), *(f"delete {gene}" for gene in shortlist)]
    variance = posteriors.variance
    table = pd.DataFrame(
        {
            "experiment": names,
            "knockout": [""] * len(strains) + shortlist,
            "times": [
                "; ".join(f"{time:g}" for time in np.sort(moments[design.chosen])) for design in designs
            ],
            "narrowing": [_narrowing(design.removed.sum() / variance.sum()) for design in designs],
            "anchors": [0] * len(strains) + [counts.get(gene, 0) for gene in shortlist],
            "share_of_response": [0.0] * len(strains) + [shares.get(gene, 0.0) for gene in shortlist],
        }
    ).sort_values(["share_of_response", "narrowing"], ascending=False, kind="stable")
    by_time = pd.DataFrame(
        [
            (names[index], time, _narrowing(removed / variance.sum()))
            for index in table.index
            for time, removed in zip(moments, designs[index].removed_by_one, strict=True)
        ],
        columns=["experiment", "time", "narrowing"],
    ).assign(**problem.expression.unit_column)
    edges = pd.DataFrame({"regulator": problem.table.regulator[rows], "target": problem.table.gene[rows]})
    edges["narrowing"] = _narrowing(designs[table.index[0]].removed / variance)
    edges = edges.sort_values("narrowing", ascending=False, kind="stable", ignore_index=True)
    table = table.reset_index(drop=True)

    best, helped = table.iloc[0], (edges.regulator + " -> " + edges.target)[:3]
    summary = f"Best next experiment: {best.experiment}, at times {best.times.replace(';', ',')}. "
    if best.anchors:
        summary += (
            "Measure it against the wild type, not against its own time 0: it then tests the signs of "
            f"{best.anchors} of {best.knockout}'s edges. "
            f"They carry {best.share_of_response:.0%} of the response. "
        )
    summary += (
        f"It should narrow the {rows.size} {which} by about {best.narrowing:.0%}, "
        f"and most of all {listing(helped)}."
    )
    if len(table) > 1:
        anchors = f"tests {plural(table.anchors[1], 'sign')}, narrows by " * bool(table.anchors[1])
        summary += f" Next best: {table.experiment[1]} ({anchors}{table.narrowing[1]:.0%})."
    if len(shortlist) < len(genes):
        summary += f" Of {len(genes)} knockouts, the {len(shortlist)} that matter most were tried."
    facts = {
        "best": best.experiment,
        "narrowing": best.narrowing,
        "edges": rows.size,
        "draws": len(draws),
        "replicates": replicates,
        "excluded": ", ".join(sorted(excluded)),
    }
    tables = {"experiments": table, "times": by_time, "edges": edges}
    return NextExperiment._about(fit, summary, tables, facts)


def _new_course(fit: Fit) -> Scenario:
    """The start and stimulus of a new strain: those that `simulate` uses, or any that the mutants share."""
    usual = usual_scenario(fit)
    if usual.condition or fit.hyperparameters.reach:
        return usual
    return Scenario(stimulus=fit.expression.conditions[0].stimulus)


def _edges_to_narrow(fit: Fit) -> tuple[Ints, str]:
    """Their rows in the parameter table, and what to call them."""
    rows, undetermined = fit.table.of_kind(WEIGHT), edge_verdicts(fit) == "undetermined"
    if undetermined.any():
        return rows[undetermined], "undetermined edges"
    return rows[fit.table.free[rows]], "edges"


def _unanchored(fit: Fit, rows: Ints) -> list[tuple[str, str]]:
    """The edges among `rows` whose regulator has no anchor, and that its deletion would show."""
    problem, oriented = fit.problem, oriented_genes(fit)
    measured = set(np.array(problem.network.genes)[problem.is_measured].tolist())
    edges = zip(problem.table.regulator[rows].tolist(), problem.table.gene[rows].tolist(), strict=True)
    return [(by, to) for by, to in edges if by not in oriented and by != to and to in measured]


def _usual_times(problem: Problem) -> Floats:
    """Round numbers, and the steady state if the data have one."""
    measured = problem.cells.time
    rounded = [float(f"{time:.2g}") for time in last_time(measured) * _SPAN_SHARES if time > 0]
    return np.union1d(rounded, measured[np.isinf(measured)])


def _knockouts(fit: Fit | LatentFit, excluded: set[str]) -> list[str]:
    """Regulators with no strain set against the wild type."""
    deletion = fit.problem.model.deletion if isinstance(fit, Fit) else fit.knots.deletion
    singles = [series for series in fit.expression.conditions if len(series.deleted) == 1]
    done = {series.deleted[0] for series in singles if deletion.can_compare(fit.expression, series)}
    regulators = {regulator for regulator, target in fit.network.edges if regulator != target}
    return sorted(regulators - done - excluded)


def _standard_view(fit: Fit, runner: Runner) -> Fit:
    """Draws already come from `standard`. With them only its noise levels are missing, and need no search."""
    if fit.uncertainty is None or (fit.problem.objective.likelihood and fit.hyperparameters.chosen):
        return as_standard(fit, runner)
    problem, informed = drawn_problem(fit), np.zeros(len(fit.uncertainty.draws.T))
    informed[problem.system.unknowns_of(fit.unknown_rows)] = fit.uncertainty.informed
    best = replace(fit.minima[0], point=problem.to_point(in_standard_form(problem, fit.values)), saved=None)
    noise = noise_at(problem, best.point, informed)
    return Fit(
        problem,
        initial_hyperparameters(problem, None).with_noise(noise),
        (best,),
        fit.starts,
        seed=fit.seed,
    )


def _narrowing(share_of_variance: Floats) -> Floats:
    return 1 - np.sqrt(np.maximum(1 - share_of_variance, 0.0))


def _spelled(times: str | float) -> list[str]:
    """A lone time comes back from a file as a number."""
    return [f"{float(time):g}" for time in str(times).split(";")]
