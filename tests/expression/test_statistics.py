from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from grnfit import Condition, Expression
from grnfit.expression.noise import variance_prior
from grnfit.expression.normalisation import log_ratios, log_transform
from grnfit.expression.statistics import any_change, significance_counts, time_statistics

TIMES = np.repeat([0.0, 10, 30, 120], [3, 7, 6, 4])


def course(values, scale="log2-ratio", times=TIMES):
    genes = tuple(f"g{row}" for row in range(len(values)))
    return Expression(genes, (Condition("wt", np.asarray(times, float), np.asarray(values, float)),), scale)


def null_noise(random, genes, samples):
    """Variances from a scaled inverse chi-squared distribution: scale 0.09, 5 degrees of freedom."""
    return random.normal(size=(genes, samples)) * 0.3 * np.sqrt(5 / random.chisquare(5, (genes, 1)))


def with_gaps(seed):
    random = np.random.default_rng(seed)
    values = random.normal(0.4 * (TIMES > 0), 1, (6, len(TIMES)))
    values[np.arange(6), random.integers(len(TIMES), size=6)] = np.nan
    return values


def present(values):
    return values[~np.isnan(values)]


@given(st.integers(0, 2**32))
def test_ratios_get_scipys_one_sample_test(seed):
    values = with_gaps(seed)
    table = time_statistics(course(values))
    for row in table.itertuples():
        sample = present(values[int(row.gene[1:]), row.time == TIMES])
        test = stats.ttest_1samp(sample, 0)
        expected = [len(sample), sample.mean(), sample.std(ddof=1), *test.confidence_interval(), *test]
        assert_allclose([row.n, row.mean, row.sd, row.lower, row.upper, row.t, row.p], expected, rtol=1e-7)
    for _, at_time in table.groupby("time"):
        assert_allclose(at_time["q"], stats.false_discovery_control(at_time["p"]))


@pytest.mark.parametrize("form", [lambda levels: levels, log_ratios])
def test_levels_and_their_ratios_get_scipys_two_sample_test_and_anova(form):
    values = with_gaps(1) + 8
    data = form(course(values, "log2"))
    table = time_statistics(data)
    assert table.loc[table["time"] == 0, ["p", "p_moderated"]].isna().all(axis=None)
    for row in table[table["time"] > 0].itertuples():
        gene = values[int(row.gene[1:])]
        test = stats.ttest_ind(present(gene[row.time == TIMES]), present(gene[TIMES == 0]))
        assert_allclose([row.lower, row.upper, row.t, row.p], [*test.confidence_interval(), *test])
    expected = [stats.f_oneway(*(present(gene[time == TIMES]) for time in set(TIMES))) for gene in values]
    assert_allclose(any_change(data)[["f", "p"]], expected)


def test_ratios_to_something_other_than_time_0_are_tested_against_it():
    random = np.random.default_rng(0)
    values = random.normal(0, 0.2, (50, len(TIMES))) + random.normal(0, 1, (50, 1))
    expected = stats.ttest_ind(values[:, TIMES == 120], values[:, TIMES == 0], axis=1)
    assert_allclose(time_statistics(course(values)).query("time == 120")["p"], expected.pvalue)


def test_the_f_test_of_ratios_compares_nested_regressions():
    values = np.random.default_rng(2).normal(0.3, 1, (1, len(TIMES)))
    design = (TIMES[:, None] == np.unique(TIMES)).astype(float)
    full, reduced = (np.linalg.lstsq(x, values[0])[1][0] for x in (design, design[:, :1]))
    f = (reduced - full) / 3 / (full / 16)
    assert_allclose(any_change(course(values))[["f", "p"]], [[f, stats.f.sf(f, 3, 16)]])


def test_a_mutant_is_tested_against_the_wild_types_start():
    wild, mutant = with_gaps(3), with_gaps(4)
    data = course(wild, "log2")
    data = replace(data, conditions=(*data.conditions, Condition("ko", TIMES, mutant, ("g0",))))
    table = time_statistics(log_ratios(data, "wild-type")).query("condition == 'ko' and time == 0")
    expected = stats.ttest_ind(mutant[:, :3], wild[:, :3], axis=1, nan_policy="omit").pvalue
    assert_allclose(table["p"], expected)


def test_the_prior_is_recovered_and_gives_smyths_statistic():
    values = null_noise(np.random.default_rng(5), 20_000, 4)
    variances = values.var(axis=1, ddof=1)
    scale, df = variance_prior(variances, np.full(len(values), 3))
    assert (scale, df) == pytest.approx((0.09, 5), rel=0.08)
    t = values.mean(axis=1) / np.sqrt((df * scale + 3 * variances) / (df + 3) / 4)
    table = time_statistics(course(values, times=[5] * 4))
    assert_allclose(table["t_moderated"], t)
    assert_allclose(table["p_moderated"], 2 * stats.t.sf(abs(t), df + 3))


@pytest.mark.parametrize("kind", ["ratios", "equal variances", "levels", "subtracted", "lone start"])
def test_p_values_are_uniform_on_simulated_null_data(kind):
    random = np.random.default_rng(6)
    values = null_noise(random, 8000, len(TIMES))
    values[random.random(values.shape) < 0.05] = np.nan
    data = {
        "ratios": course(values),
        "equal variances": course(random.normal(size=values.shape)),
        "levels": course(values + 9, "log2"),
        "subtracted": log_ratios(course(values + 9, "log2")),
        "lone start": course(values[:, 2:] + 9, "log2", TIMES[2:]),
    }[kind]
    by_time = time_statistics(data).query("time == 120")
    for table in (by_time, any_change(data)):
        for column in ("p", "p_moderated"):
            p = table[column].dropna()
            assert len(p) > 7000
            assert stats.kstest(p, "uniform").pvalue > 0.001
            assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.008)
    assert ((by_time["lower"] > 0) | (by_time["upper"] < 0)).equals(by_time["p"] < 0.05)


def test_simulated_null_counts_of_unequal_depth_are_calibrated():
    random = np.random.default_rng(7)
    means = random.lognormal(5, 1.5, (8000, 1)) * random.uniform(0.5, 2, len(TIMES))
    data = log_transform(course(random.negative_binomial(20, 20 / (20 + means)), "counts"))
    assert (any_change(data)["p_moderated"] < 0.05).mean() == pytest.approx(0.05, abs=0.012)


def test_moderation_finds_more_at_the_same_false_discovery_rate():
    values = null_noise(np.random.default_rng(8), 5000, 3)
    values[:1000] += 1
    table = time_statistics(course(values, times=[5] * 3))
    found = table["q_moderated"] < 0.05
    assert found[:1000].sum() > 500 + (table["q"] < 0.05).sum()
    assert found[1000:].sum() / found.sum() < 0.06


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_tested_is_nan():
    single = course(np.random.default_rng(9).normal(size=(9, 3)), times=[0, 5, 10])
    equal = course([[0.1] * 3, [np.nan] * 3], times=[5] * 3)
    for data in (single, equal):
        for table in (time_statistics(data), any_change(data)):
            assert table[["p", "q", "p_moderated", "q_moderated"]].isna().all(axis=None)


def test_a_time_0_of_zeros_changes_no_test():
    values = np.random.default_rng(10).normal(size=(30, len(TIMES))) * (TIMES > 0)
    pd.testing.assert_frame_equal(
        any_change(course(values)), any_change(course(values[:, 3:], times=TIMES[3:]))
    )


def test_counts_are_of_the_genes_that_were_tested():
    p = [0.0005, 0.005, 0.03, 0.5, np.nan]
    table = pd.DataFrame({"condition": "wt", "time": 5, "p": p, "q": p, "p_moderated": 1, "q_moderated": 1})
    counts = significance_counts(table).set_index("test")
    columns = ["tested", "p<0.05", "p<0.01", "p<0.001", "percent p<0.05"]
    assert counts[columns].to_numpy().tolist() == [[4, 3, 2, 1, 75], [5, 0, 0, 0, 0]]
