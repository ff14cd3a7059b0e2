import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from grnfit import Condition, Expression, InputError
from grnfit.expression.corrections import corrected
from grnfit.expression.normalisation import log_ratios, log_transform, normalise_arrays, size_factors
from grnfit.expression.profiles import profiles


def data(values, scale, times=(0, 0, 5), mutant=None):
    conditions = [Condition("wt", np.array(times, float), np.array(values, float))]
    if mutant:
        conditions.append(Condition("ko", np.array(times, float), np.array(mutant, float), ("g0",)))
    return Expression(tuple(f"g{row}" for row in range(len(values))), tuple(conditions), scale)


def test_size_factors_ignore_a_minority_of_changed_genes():
    counts = np.arange(1.0, 11)[:, None] * [1, 2, 4]
    counts[:3, 2] *= 50
    counts[3, 0] = 0
    assert_allclose(size_factors(counts), [0.5, 1, 2])


def test_depth_is_not_a_change(caplog):
    counts = data([[10, 20, 40], [30, 60, 120], [5, 10, 20], [8, 16, 256], [0, 0, 0]], "counts")
    ratios = profiles(log_ratios(log_transform(counts, 0)))
    assert_allclose(ratios[:, 2], [0, 0, 0, 3, np.nan], atol=1e-12)
    assert "no count in any sample became missing: g4" in caplog.text


def test_a_zero_gives_its_own_gene_an_offset_and_no_other(caplog):
    levels = data([[0, 1, 3], [1, 2, 4]], "linear")
    assert_allclose(profiles(log_transform(levels, 1))[0], [0, 1, 2])
    assert not caplog.text
    assert_allclose(profiles(log_transform(levels)), [[0, 1, 2], [0, 1, 2]])  # the lowest decile is 1
    assert "had 1 added before the logarithm: g0" in caplog.text
    assert_allclose(profiles(log_transform(levels, 0))[0], [np.nan, 0, np.log2(3)])


@pytest.mark.parametrize("odd", [-0.01, 0.0])
def test_one_level_at_zero_or_below_changes_no_other_genes_batch_correction(odd):
    random, times = np.random.default_rng(0), np.repeat([0.0, 10, 30], 4)
    values = random.lognormal(3, 1.5, (40, 1)) * random.lognormal(0, 0.1, (40, 12)) * np.tile([1, 1, 4, 4], 3)

    def without_batches(values):
        series = Condition("wt", times, values, batches=tuple((batch,) for batch in "aabb" * 3))
        return profiles(corrected(Expression(tuple(map(str, range(40))), (series,), "linear")))

    clean, values[0, 0] = without_batches(values), odd
    found = without_batches(values)
    assert_allclose(found[1:], clean[1:])
    assert (found < 0).sum() == (odd < 0)
    assert np.std(np.log(clean), axis=1).max() < 0.25  # a factor of 4 was there


def test_arrays_of_ratios_are_centred_and_scaled():
    values = np.random.default_rng(0).normal([0, 1, -2], [0, 2, 3], (200, 3))
    values[0, 1] = np.nan
    found = profiles(normalise_arrays(data(values, "log2-ratio")))
    assert_allclose(found[:, 1:], stats.zscore(values[:, 1:], ddof=1, nan_policy="omit"))
    assert not found[:, 0].any()


def test_arrays_of_levels_keep_their_units():
    levels = np.random.default_rng(1).normal(8, 2, (200, 1))
    found = profiles(normalise_arrays(data(levels * [0.9, 1, 1.1] + [-1, 0, 1], "log2")))
    assert_allclose(found, np.tile(levels, 3))


def test_a_mutants_baseline_is_chosen():
    levels = data([[1, 3, 5]], "log2", mutant=[[0, 2, 2]])
    for baseline, expected in (("own", [-1, 1, 1]), ("wild-type", [-2, 0, 0])):
        wild, mutant = log_ratios(levels, baseline).conditions
        assert (wild.values.tolist(), wild.baseline) == ([[-1, 1, 3]], "own")
        assert (mutant.values.tolist(), mutant.baseline) == ([expected], baseline)
    with pytest.raises(InputError, match="--baseline own"):
        log_ratios(levels)


def test_a_gene_without_a_start_has_no_ratios(caplog):
    ratios = log_ratios(data([[np.nan, np.nan, 5], [np.nan, 1, 2]], "log2"))
    assert_allclose(profiles(ratios)[:, 2], [np.nan, 1])
    assert "no ratios in wt: g0." in caplog.text


@pytest.mark.parametrize(
    ("step", "given", "message"),
    [
        (log_ratios, data([[1, 2, 3]], "log2", times=(1, 2, 3)), "no values at time 0"),
        (log_ratios, data([[1, 2, 3]], "counts"), "from log2 levels"),
        (log_transform, data([[1, 2, 3]], "log2"), "Only linear"),
        (log_transform, data([[1, -2, 3]], "counts"), "negative"),
        (log_transform, data([[1, 0, 3]], "counts"), "every sample"),
        (normalise_arrays, data([[1, 2, 3]], "linear"), "log_transform first"),
    ],
)
def test_unfit_data_are_refused(step, given, message):
    with pytest.raises(InputError, match=message):
        step(given)
