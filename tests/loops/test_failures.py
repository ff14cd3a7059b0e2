"""Fits that fail or do not converge end in a message, and show no intervals or p-values."""

import json
import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.loops import estimation
from grnfit.terminal.commands import example_files

EXAMPLE = ("--example", "feed-forward", "--type", "I1,C1")
FEW = ("--refits", 19, "--null-pairs", 19)


@pytest.fixture
def unconverged(monkeypatch):
    """No refinement ends in convergence."""
    refine = estimation.refine
    monkeypatch.setattr(estimation, "refine", lambda *given: replace(refine(*given), converged=False))


@pytest.fixture(scope="module")
def example():
    return grnfit.read_expression(example_files("feed-forward")["expression"])


def test_splines_that_have_no_logarithm_are_refused(command, shared, tmp_path):
    options = ["--gate", "or", "--exponent", 20, "--knots", 3, "-o", tmp_path / "out"]
    table = shared / "yeast" / "gasch_hs1.tsv"
    done = command("loops", "fit", "YKL008C", "YBR052C", "YOL045W", "--expression", table, *options)
    assert done.exit_code == 1 and "Error: The splines fall to zero" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.usefixtures("unconverged")
def test_an_unconverged_fit_is_saved_without_intervals(command, tmp_path):
    done = command("loops", "fit", *EXAMPLE, "--delta-se", "-o", tmp_path / "out")
    assert done.exit_code == 1 and "Error: The fit did not converge" in done.stderr
    assert "did not converge" in done.stdout and "fits clearly better" not in done.stdout
    parameters, curves = (pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("parameters", "curves"))
    assert parameters[["lower", "upper", "delta_se"]].isna().all(axis=None) and curves.spline_se.isna().all()
    assert json.loads((tmp_path / "out" / "analysis.json").read_text())["facts"]["converged"] == "no"


@pytest.mark.usefixtures("unconverged")
def test_an_unconverged_fit_raises_and_draws_no_limits(example):
    with pytest.raises(grnfit.FitError, match="did not converge") as caught:
        grnfit.loops.fit("X Y Z", example, types="I1,C1")
    assert not any("95%" in axes.get_title() + axes.get_xlabel() for axes in caught.value.result.plot().axes)


@pytest.mark.usefixtures("unconverged")
def test_an_unconverged_fit_has_no_p_value_and_the_other_test_is_saved(command, tmp_path):
    done = command("loops", "test", *EXAMPLE, *FEW, "-o", tmp_path / "out")
    assert done.exit_code == 1 and "no p_lack_of_fit. The loop's fit did not converge" in done.stderr
    row = pd.read_csv(tmp_path / "out" / "tests.csv").iloc[0]
    assert np.isnan(row.p_lack_of_fit) and row.p_support <= 1


@pytest.mark.usefixtures("unconverged")
def test_no_test_for_want_of_convergence_is_no_fault_of_the_input(shared):
    table = shared / "yeast" / "gasch_hs1_loop_genes.tsv"
    with pytest.raises(grnfit.FitError, match=r"no p_paper_bootstrap\. The loop's fit did not converge"):
        grnfit.loops.test("YEL009C YLR451W YLR355C", table, paper_bootstrap=True)


def test_the_steepest_hill_functions_rank_as_a_step_does(example):
    network = example_files("feed-forward")["network"]
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        steep, step = (grnfit.loops.scan(network, example, exponent=n, null_pairs=19) for n in (1e12, 1e300))
    pd.testing.assert_frame_equal(steep.table, step.table)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("genes", "options"),
    [
        ("YCR077C YDR520C YBR031W", {"gate": "or", "types": "C2,I3", "knots": 5}),
        ("YLL045C YOR059C YPL247C", {"exponent": 8, "knots": 3, "paper": True}),
    ],
)
def test_an_extreme_lambda_gives_a_result_or_a_message(shared, genes, options):
    with suppress(grnfit.FitError):
        grnfit.loops.fit(genes, shared / "yeast" / "gasch_hs1.tsv", smoothing=1e300, starts=8, **options)
