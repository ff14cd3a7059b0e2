"""Parameter recovery: whether a fit finds known parameters again, in data simulated from them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import expect_refits, first_faults, free_parameters, last_time, refit
from grnfit.expression import Condition, Expression
from grnfit.expression.parameters import PRODUCTION, WEIGHT
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.numerics import Flags, Floats
from grnfit.tasks import Runner, stream

_PAPER_STEPS, _PAPER_SPAN = np.array([5.0, 10.0, 20.0]), 120.0  # minutes
_MINUTES = {"s": 1 / 60, "m": 1.0, "h": 60.0, "d": 1440.0}  # in a unit, by its first letter
_SUITED_SPANS = (40.0, 360.0)  # minutes
_MOST_TIMES, _MOST_STEPS = 1_000, 12


class Recovery(Analysis):
    """A parameter recovery study: refits to data that were simulated from the estimates."""

    kind, heading = "recovery", "Recovery from simulated data"

    def _fill(self, figure: Drawing) -> None:
        """True against recovered values, by kind of parameter, without and with noise."""
        from grnfit.page.style import GREY, MARKERS

        found = self.tables["parameters"]
        kinds = found.kind.unique()
        figure.set_size_inches(max(3.2 * len(kinds), 6), 6.6)
        grid = figure.subplots(2, len(kinds), squeeze=False, sharex="col", sharey="col")
        for noisy, row in zip((False, True), grid, strict=True):
            for kind, axes in zip(kinds, row, strict=True):
                panel = found[(found.kind == kind) & (found.noise == noisy)]
                for (step, points), marker in zip(panel.groupby("step"), cycle(MARKERS)):
                    label = f"{step:.3g}"
                    axes.plot(
                        points.true, points.recovered, marker, markersize=4, fillstyle="none", label=label
                    )
                axes.axline((panel.true.mean(),) * 2, slope=1, color=GREY, linewidth=0.8, zorder=0)
                axes.locator_params(nbins=5)
                axes.set(title=f"{kind.capitalize()}, {'with' if noisy else 'no'} noise")
        figure.supylabel("recovered from simulated data", fontsize=9)
        figure.supxlabel("true value", fontsize=9)
        title = f"Step between samples ({self.facts['time_unit']})"
        figure.legend(
            *grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6, title=title
        )


def recovery(fit: Fit, *, steps: Sequence[float] | None, starts: int, seed: int, runner: Runner) -> Recovery:
    faults, expression = first_faults(fit, starts), fit.expression
    span = expression.span
    chosen = sorted(set(map(float, usual_steps(expression, span) if steps is None else steps)))
    if not span:
        faults.add("These data have no time course to sample at other steps.")
    elif not 0 < len(chosen) <= _MOST_STEPS:
        faults.add(f"Give from 1 to {_MOST_STEPS} steps, not {len(chosen)}.")
    for step in chosen:
        if span and not span / _MOST_TIMES <= step <= span:
            faults.add(
                f"A step must be from {span / _MOST_TIMES:g} to {span:g}, the data's span, not {step:g}."
            )
    faults.raise_if_any()

    designs = [(step, noisy) for noisy in (False, True) for step in chosen]
    typical = simulated_problem(fit, chosen[len(chosen) // 2], False, seed)
    expect_refits(runner, typical, len(designs), starts, bool(fit.staged))
    refits = runner.map("Recovering", partial(_recover, fit, starts, seed), designs)
    truth = free_parameters(fit).rename(columns={"estimate": "true"})
    found, scores, given = [], [], fit.table.signed[truth.index]
    for (step, noisy), (values, converged) in zip(designs, refits, strict=True):
        found.append(truth.assign(recovered=values[truth.index], step=step, noise=noisy))
        scores.append({"step": step, "noise": noisy} | _score(found[-1], given) | {"converged": converged})
    tables = {"recovery": pd.DataFrame(scores), "parameters": pd.concat(found, ignore_index=True)}
    unit = expression.time_unit or "time units"
    summary = _summary(tables["recovery"], truth.true[truth.kind == WEIGHT], unit)
    return Recovery._about(fit, summary, tables, {"time_unit": unit})


def usual_steps(expression: Expression, span: float) -> Floats:
    minutes = _MINUTES.get((expression.time_unit or "m")[0].lower())
    if minutes and _SUITED_SPANS[0] <= span * minutes <= _SUITED_SPANS[1]:
        return _PAPER_STEPS / minutes
    return _PAPER_STEPS * span / _PAPER_SPAN


def simulated_problem(fit: Fit, step: float, noisy: bool, seed: int) -> Problem:
    expression = fit.expression
    conditions = tuple(
        _resample(fit, series, step, stream(seed, "recovery", index) if noisy else None)
        for index, series in enumerate(expression.conditions)
    )
    return replace(fit.problem, expression=replace(expression, conditions=conditions)).smoothed()


def _resample(fit: Fit, series: Condition, step: float, random: np.random.Generator | None) -> Condition:
    real, end = series.replicates, last_time(series.times)
    regular = step * np.arange(1, int(end / step + 1e-9) + 1)
    ends = real.times[(real.times == 0) | np.isinf(real.times)]
    # A course shorter than one step keeps its last sample.
    distinct = np.union1d([end] if 0 < end < step else regular, ends).astype(float)
    repeats = int(np.median(real.count[real.count > 0])) if real.count.any() else 1
    values = fit.problem.observe(fit.values, Scenario.of(series), distinct).repeat(repeats, axis=1)
    if random:
        observation, noise = fit.observation, fit.noise[:, None]
        values = observation.measured_values(
            observation.fitting_values(values) + noise * random.normal(size=values.shape)
        )
    seen = real.count.any(axis=1, keepdims=True) & np.isfinite(values)
    return replace(series, times=distinct.repeat(repeats), values=np.where(seen, values, np.nan))


def _recover(fit: Fit, starts: int, seed: int, design: tuple[float, bool]) -> tuple[Floats, bool]:
    found = refit(fit, simulated_problem(fit, *design, seed), starts, seed)
    return found.values, found.converged


def _score(found: pd.DataFrame, sign_given: Flags) -> dict[str, float]:
    weights, rates = found[found.kind == WEIGHT], found[(found.kind == PRODUCTION) & (found.true > 0)]
    unsigned = found[(found.kind == WEIGHT) & ~sign_given]
    return {
        "weight_rmse": np.sqrt(((weights.recovered - weights.true) ** 2).mean()),
        "signs_right": (unsigned.recovered * unsigned.true > 0).mean(),
        "production_error": (rates.recovered / rates.true - 1).abs().median(),
    }


def _summary(scores: pd.DataFrame, weights: pd.Series, unit: str) -> str:
    def extent(column: pd.Series, style: str) -> str:
        return " to ".join(dict.fromkeys(format(end, style) for end in (column.min(), column.max())))

    steps = ", ".join(f"{step:.3g}" for step in scores.step.unique())
    sentences = [f"Data were simulated from the estimates at steps of {steps} {unit}, and fitted afresh."]
    if len(weights):
        any_sign = scores.signs_right.notna().any()
        sentences.append(f"The true weights have a typical size of {np.sqrt((weights**2).mean()):.2g}.")
        sentences += [
            f"{'With' if noisy else 'Without'} noise they are missed by {extent(rows.weight_rmse, '.2g')}"
            + (f", and {extent(rows.signs_right, '.0%')} of the signs are right." if any_sign else ".")
            for noisy, rows in scores.groupby("noise")
        ]
    if not scores.converged.all():
        sentences.append(f"{(~scores.converged).sum()} of the {len(scores)} refits did not converge.")
    sentences.append(
        "What is missed without noise is lost to the penalty, to the design or to a missed minimum. "
        "This tests the method where the model is right, and cannot show that it is."
    )
    return " ".join(sentences)
