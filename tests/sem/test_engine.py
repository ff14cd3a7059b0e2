import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

import grnfit
from grnfit.sem.moments import MissingPatterns, Moments, ProfileMatrix
from grnfit.sem.ram import invert
from grnfit.sem.reading.models import read_model
from grnfit.sem.scoring import estimate

CYCLE = "F =~ a + w*b + w*c\nG =~ d + e + a\nF ~ e\nG ~ F\nb ~~ d"
SEEDS = st.integers(0, 10_000)


def matrix(ab, ac, bc):
    return pd.DataFrame([[1, ab, ac], [ab, 1, bc], [ac, bc, 1]], list("abc"), list("abc")) * 2.0


def simulated(n=300, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(n, 1)) * [1, 0.8, 0.8, -0.6, 0.7] + random.normal(size=(n, 5)) + 5
    return pd.DataFrame(values, columns=list("abcde"))


@given(SEEDS)
def test_score_and_information_are_the_likelihoods_derivatives(seed):
    random, layout = np.random.default_rng(seed), read_model(CYCLE).layout
    point = random.uniform(-0.4, 0.4, layout.npar)
    point[layout.theta_index[layout.free_entries.is_variance]] += 1.5
    sample, here = np.cov(random.normal(size=(5, 30))), layout.implied(point)

    def logl(at):
        sigma = layout.implied(at).sigma
        return -(np.linalg.slogdet(sigma)[1] + np.trace(np.linalg.solve(sigma, sample))) / 2

    assert layout.score(here, sample) == pytest.approx(approx_fprime(point, logl), abs=1e-5)
    slopes = approx_fprime(point, lambda at: layout.score(layout.implied(at), here.sigma))
    assert layout.information(here) == pytest.approx(-slopes, abs=1e-5)


@given(SEEDS)
def test_the_likelihood_with_gaps_is_that_of_each_profiles_own_genes(seed):
    random = np.random.default_rng(seed)
    values, means, sigma = (
        random.normal(size=(12, 4)),
        random.normal(size=4),
        np.cov(random.normal(size=(4, 9))),
    )
    values[:, 1:][random.random((12, 3)) < 0.4] = np.nan
    expected = sum(
        multivariate_normal.logpdf(row[seen], means[seen], sigma[np.ix_(seen, seen)])
        for row, seen in zip(values, ~np.isnan(values), strict=True)
    )
    assert MissingPatterns(values).expect(means, *invert(sigma)).log_likelihood == pytest.approx(expected)


def test_em_gives_the_closed_form_of_monotone_gaps():
    values = simulated().to_numpy()[:, :2].copy()
    slope, intercept = np.polyfit(*values[:200].T, 1)
    values[200:, 1] = np.nan
    means, covariance = ProfileMatrix(("a", "b"), ("",) * 300, values).unrestricted
    assert means[1] == pytest.approx(intercept + slope * values[:, 0].mean())
    assert covariance[0, 1] == pytest.approx(slope * values[:, 0].var(), rel=1e-6)


def test_a_regression_is_least_squares():
    data = simulated()
    design = np.column_stack([data.b, data.c, np.ones(300)])
    weights, squares, *_ = np.linalg.lstsq(design, data.a)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / 300)
    table = grnfit.sem.fit("a ~ b + c + 1", data).parameters.query("lhs == 'a' and op != '~~'")
    assert table.est.tolist() == pytest.approx(weights, abs=1e-5)
    assert table.se.tolist() == pytest.approx(errors, rel=1e-4)


def test_a_label_makes_weights_equal_and_saves_a_degree_of_freedom():
    found = grnfit.sem.fit("F =~ a + w*b + w*c + d", simulated())
    assert found.parameters.est[1] == found.parameters.est[2]
    assert found.facts["df"] == 3


@pytest.mark.parametrize("gaps", [False, True])
def test_units_do_not_matter(gaps):
    data = simulated().mask(np.random.default_rng(1).random((300, 5)) < 0.1 * gaps)
    plain, scaled = (
        grnfit.sem.fit("F =~ a + b + c + d + e", data * units) for units in (1, [1e4, 1e-3, 1, 50, 1e6])
    )
    assert scaled.facts["chisq"] == pytest.approx(plain.facts["chisq"], abs=1e-5)
    assert scaled.parameters.z.tolist() == pytest.approx(plain.parameters.z.tolist(), rel=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("model", "cov", "problem", "names"),
    [
        ("F =~ a + b + c", matrix(0.8, 0.8, 0.5), "negative variance", {"aa"}),  # 1 - 0.8 * 0.8 / 0.5
        ("F =~ NA*a + b + c", matrix(0.5, 0.4, 0.3), "not identified", {"Fa", "Fb", "Fc", "FF"}),
        ("F =~ a + b\nc ~~ c", matrix(0.5, 0.1, 0.1), "not identified", {"Fb", "FF", "aa", "bb"}),
    ],
)
def test_an_improper_fit_names_its_parameters_and_has_no_tests(model, cov, problem, names):
    found = grnfit.sem.fit(model, cov=cov, n=200)
    flagged = found.parameters.query("problem == @problem")
    assert set(flagged.lhs + flagged.rhs) == names
    assert found.parameters.query("free")[["se", "pvalue", "ci_lower"]].isna().all(axis=None)
    assert np.isnan(found.facts["pvalue"])
    assert found.modification_indices.empty
    assert problem in found.summary.lower()


def test_a_correlation_beyond_one_is_improper():
    cov = pd.DataFrame(
        np.kron([[0.3, 0.4], [0.4, 0.3]], np.ones((2, 2))) + 0.7 * np.eye(4), *[list("abcd")] * 2
    )
    assert (
        grnfit.sem.fit("F =~ a + b; G =~ c + d", cov=cov, n=200).facts["problems"]
        == "Impossible correlation: F ~~ G."
    )


def test_a_fit_cut_short_is_not_converged():
    found = estimate(
        read_model("F =~ a + b + c + d + e"),
        Moments(tuple("abcde"), simulated().cov().to_numpy(), 300),
        iterations=1,
    )
    assert found.diagnosis.startswith("Did not converge")
    assert found.table().pvalue.isna().all()


def test_a_floor_holds_a_variance():
    moments = Moments(tuple("abc"), matrix(0.8, 0.8, 0.5).to_numpy(), 200)
    found = estimate(read_model("F =~ a + b + c"), moments, floor=0.005)
    assert found.proper
    assert [row.name for row in found.at_bound] == ["a ~~ a"]


def test_further_starts_leave_a_local_minimum():
    """One factor can serve either of two unrelated blocks. It costs least to leave out the weaker."""
    strong, weak = (np.full((3, 3), r) + (1 - r) * np.eye(3) for r in (0.8, 0.7))
    cov = pd.DataFrame(np.block([[weak, 0 * weak], [0 * weak, strong]]), *[list("abcdef")] * 2)
    model = (
        "F =~ NA*a + start(1)*a + start(1)*b + start(1)*c + start(0)*d + start(0)*e + start(0)*f; F ~~ 1*F"
    )
    for starts, left_out in ((1, strong), (None, weak)):
        found = grnfit.sem.fit(model, cov=cov, n=100, starts=starts)
        assert found.facts["chisq"] == pytest.approx(-100 * np.linalg.slogdet(left_out)[1])
