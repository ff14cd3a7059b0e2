"""Which genes changed, and when."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from grnfit.expression.design import Experiment, origin, required_origins
from grnfit.expression.measurements import Condition, Expression, Replicates
from grnfit.expression.noise import SumsOfSquares, Variances
from grnfit.expression.normalisation import require_logarithms
from grnfit.numerics import Flags, Floats, Ints, confidence

CUTOFFS = (0.05, 0.01, 0.001)


@dataclass(frozen=True, eq=False)
class _Changes:
    """One condition's changes against its reference. Arrays are genes x times, or one column for that."""

    times: Floats
    count: Ints
    change: Floats
    scatter: Floats
    is_baseline: Flags  # by time: these samples are the baseline, and cannot be tested against it
    is_control: Flags  # by time: no change is expected, so a change is not a response
    baseline_weight: Floats  # 1 / its samples, or 0 where each ratio has a reference of its own
    baseline_scatter: Floats
    baseline_df: Ints

    @property
    def residual(self) -> SumsOfSquares:
        """Within replicates, over all times."""
        own = ~self.is_baseline
        df = np.maximum(self.count[:, own] - 1, 0).sum(axis=1) + self.baseline_df[:, 0]
        return SumsOfSquares(self.scatter[:, own].sum(axis=1) + self.baseline_scatter[:, 0], df)


def time_statistics(expression: Expression) -> pd.DataFrame:
    """For each condition, gene and time: the mean log2 ratio, and whether it differs from 0.

    The data are log2 ratios or log2 levels. `q` is p adjusted over the genes of one condition and time.
    What cannot be tested, for want of replicates, is NaN.
    """
    return _stacked(expression, [_time_columns(comparison) for comparison in _comparisons(expression)])


@np.errstate(invalid="ignore", divide="ignore")
def change_tests(expression: Expression) -> tuple[Floats, Floats, Floats]:
    """The first condition's times, with `time_statistics`' `mean` and `p_moderated` as genes x times."""
    data = _comparisons(expression)[0]
    noise = data.residual.moderated
    t = data.change / np.sqrt(noise.variance[:, None] * (1 / data.count + data.baseline_weight))
    p = 2 * special.stdtr(noise.df[:, None], -abs(t))
    return data.times, data.change, np.where(data.is_baseline, np.nan, p)


def any_change(expression: Expression) -> pd.DataFrame:
    """For each condition and gene: an F test of whether the log2 ratio differs from 0 at any time."""
    return _stacked(expression, [_any_change_columns(comparison) for comparison in _comparisons(expression)])


def significance_counts(statistics: pd.DataFrame) -> pd.DataFrame:
    """Table 1 of Dahlquist et al. 2015, from `time_statistics`: how many genes pass each cut-off, by time."""
    tables = []
    for test, suffix in (("plain", ""), ("moderated", "_moderated")):
        p, q = statistics[f"p{suffix}"], statistics[f"q{suffix}"]
        passed = {
            "tested": p.notna(),
            **{f"p<{cutoff}": p < cutoff for cutoff in CUTOFFS},
            "q<0.05": q < 0.05,
        }
        by_time = statistics[["condition", "time"]].assign(test=test, **passed)
        tables.append(by_time.groupby(["test", "condition", "time"], sort=False).sum().reset_index())
    counts = pd.concat(tables, ignore_index=True)
    return counts.assign(
        **{f"percent p<{cutoff}": 100 * counts[f"p<{cutoff}"] / counts["tested"] for cutoff in CUTOFFS}
    )


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted p-values, for each column apart. A NaN is no test, and stays NaN.

    SciPy's function takes no NaN, and its module takes longer to load than a small analysis to run.
    """
    order, q = np.argsort(p.T), np.empty(p.T.shape)
    tests = np.count_nonzero(~np.isnan(p.T), axis=-1, keepdims=True)
    scaled = np.take_along_axis(p.T, order, -1) * (tests / np.arange(1, len(p) + 1))
    np.put_along_axis(q, order, np.fmin.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1], -1)
    return q.T


def _comparisons(expression: Expression) -> list[_Changes]:
    require_logarithms(expression)
    if not expression.scale.relative:
        required_origins(expression)
    # These tests are of time: samples with none are one group, and a control is a series like any other.
    plain = tuple(replace(series, samples=(), control="") for series in expression.conditions)
    experiment = Experiment(replace(expression, conditions=plain))
    groups = experiment.summary()
    return [_changes_in(experiment, groups, series) for series in plain]


def _changes_in(experiment: Experiment, groups: Replicates, series: Condition) -> _Changes:
    own, references = series.replicates, experiment.references
    rows = [index for index, one in enumerate(experiment.groups) if one.series is series]
    against = references.weights[references.of_group[rows]].any(axis=0)
    count, mean, scatter = (
        part[:, against].sum(axis=1, keepdims=True) for part in (groups.count, groups.mean, groups.scatter)
    )
    change = np.where((own.count > 0) & ((count > 0) | ~against.any()), own.mean - mean, np.nan)
    is_control = (own.times == 0) & (origin(experiment.data, series) is series)
    by_definition = (own.times == 0) & ~(own.mean.any(axis=0) | own.scatter.any(axis=0))
    baseline = against.any() / np.maximum(count, 1), scatter, np.maximum(count - 1, 0)
    is_baseline = is_control if against.any() else by_definition
    return _Changes(own.times, own.count, change, own.scatter, is_baseline, is_control, *baseline)


@np.errstate(invalid="ignore", divide="ignore")
def _time_columns(data: _Changes) -> dict[str, np.ndarray]:
    own_df = np.maximum(data.count - 1, 0)
    df, scatter = own_df + data.baseline_df, data.scatter + data.baseline_scatter
    weight = np.where(data.is_baseline, np.nan, 1 / data.count + data.baseline_weight)
    error = np.sqrt(np.where(scatter > 0, scatter / df, np.nan) * weight)
    margin = error * special.stdtrit(np.arange(df.max() + 1), confidence.UPPER)[df]
    columns = {
        "time": np.broadcast_to(data.times, df.shape),
        "n": data.count,
        "mean": data.change,
        "sd": np.sqrt(data.scatter / own_df),
        "lower": data.change - margin,
        "upper": data.change + margin,
    }
    noise = data.residual.moderated
    for suffix, t, freedom in (
        ("", data.change / error, df),
        ("_moderated", data.change / np.sqrt(noise.variance[:, None] * weight), noise.df[:, None]),
    ):
        p = 2 * special.stdtr(freedom, -np.abs(t))
        columns |= {
            f"t{suffix}": t,
            f"p{suffix}": p,
            f"q{suffix}": np.apply_along_axis(benjamini_hochberg, 0, p),
        }
    return columns


@np.errstate(invalid="ignore", divide="ignore")
def _any_change_columns(data: _Changes) -> dict[str, np.ndarray]:
    used = ~(np.isnan(data.change) | data.is_control | data.is_baseline)
    count, change = np.where(used, data.count, 0), np.where(used, data.change, 0.0)
    # The sum of squares between groups, of which the baseline is one. An exact baseline has infinite size.
    size = count.sum(axis=1) + 1 / data.baseline_weight[:, 0]
    between = np.maximum((count * change**2).sum(axis=1) - (count * change).sum(axis=1) ** 2 / size, 0.0)
    times, residual = used.sum(axis=1), data.residual
    columns = {"df_times": times, "df_residual": residual.df}
    plain = Variances(np.where(residual.squares > 0, residual.unshrunk, np.nan), residual.df)
    for suffix, noise in (("", plain), ("_moderated", residual.moderated)):
        f = between / times / noise.variance
        p = special.fdtrc(times, noise.df, f)
        columns |= {f"f{suffix}": f, f"p{suffix}": p, f"q{suffix}": benjamini_hochberg(p)}
    return columns


def _stacked(expression: Expression, parts: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    """One table from each condition's arrays, whose first axis is the genes."""
    genes, tables = np.array(expression.genes, dtype=object), []
    for condition, part in zip(expression.conditions, parts, strict=True):
        labels = {"condition": condition.name, "gene": np.repeat(genes, part["p"].size // len(genes))}
        tables.append(pd.DataFrame(labels | {name: column.ravel() for name, column in part.items()}))
    return pd.concat(tables, ignore_index=True)
