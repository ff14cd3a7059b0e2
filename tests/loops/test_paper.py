"""Cao and Zhao 2008. The reference values come from an independent implementation of its settings."""

import numpy as np
import pytest

import grnfit
from benchmarks.loop_fit import LOOPS, PUBLISHED, study
from grnfit.loops.model import loop_model
from grnfit.loops.series import loop_series
from grnfit.loops.types import TYPES

THETA, STARTS = list(PUBLISHED), ["Y0", "Z0"]


@pytest.fixture(scope="module")
def heat_shock(shared):
    return grnfit.read_expression(shared / "yeast" / "gasch_hs1_loop_genes.tsv")


@pytest.mark.parametrize(
    ("genes", "theta", "starts", "h", "sse", "errors"),
    [
        (LOOPS[0], ".461 .668 .872 .642 .535", ".574 .462", 1.555, 0.0908, ".185 .131 .263 .050 .201"),
        (LOOPS[1], ".390 .384 .986 .345 1.595", ".560 .704", 1.569, 0.0921, ".48 .51 .85 1.28 .84"),
        (LOOPS[2], ".317 .561 2.107 1.057 0", ".917 2.015", 4.738, 1.170, ".148 .121 .736 .322 nan"),
    ],
)
def test_the_three_loops(heat_shock, genes, theta, starts, h, sse, errors):
    found = grnfit.loops.fit(genes, heat_shock, paper=True, workers=1)
    table = found.table.set_index("parameter")
    expected = np.array(f"{theta} {starts}".split(), dtype=float)
    np.testing.assert_allclose(table.estimate[THETA + STARTS], expected, atol=0.005)
    np.testing.assert_allclose(table.delta_se[THETA], np.array(errors.split(), dtype=float), atol=0.01)
    assert found.facts["H"] == pytest.approx(h, abs=0.002)
    assert found.facts["sse"] == pytest.approx(sse, abs=0.001)
    if genes == LOOPS[0]:  # the delta error is 0.05, yet the data hardly bound it
        assert table.lower["K_xz"] == 0 and table.upper["K_xz"] > 1.6
    if genes == LOOPS[1]:  # a start at 1 misses the lowest minimum
        np.testing.assert_allclose(
            found.tables["minima"][["alpha_y", "K_xy"]].iloc[0], [0.045, 3.23], rtol=0.05
        )


@pytest.mark.parametrize(
    ("genes", "published", "sse"),
    [
        (LOOPS[0], [0.44, 0.69, 0.90, 0.60, 0.56, 0.55, 0.47], 0.0905),
        (LOOPS[1], [0.44, 0.90, 0.90, 0.75, 1.21, 0.55, 0.70], 0.433),
        (LOOPS[2], [0.32, 0.56, 2.11, 1.06, 0.76, 0.92, 2.02], 2.535),
    ],
)
def test_the_error_of_the_published_values(heat_shock, genes, published, sse):
    model = loop_model(loop_series(heat_shock, genes, paper=True), TYPES[0], paper=True)
    terms = model.parameters(model.paper_start)
    terms[[model.rows[name] for name in THETA + STARTS]] = published
    assert model.sse(model.values(terms)) == pytest.approx(sse, abs=0.001)


@pytest.mark.parametrize(("genes", "p"), list(zip(LOOPS, [0.33, 0.29, 0.36], strict=True)))
def test_the_circular_bootstrap_runs_by_name_and_warns(heat_shock, genes, p, caplog):
    found = grnfit.loops.test(genes, heat_shock, paper_bootstrap=True, workers=1)
    assert found.table.p_paper_bootstrap[0] == pytest.approx(p, abs=0.04)
    assert "circular" in caplog.text and "circular" in found.summary
    assert "associations, not yet activation" in found.summary
    assert found.table[["p_support", "p_lack_of_fit"]].isna().all(axis=None)


def test_lack_of_fit_rejects_the_random_triple_alone(heat_shock):
    triples = [*LOOPS, ("YLL044W", "YER096W", "YDR279W")]
    found = [grnfit.loops.test(genes, heat_shock, types="C1", noise=0.25, refits=99) for genes in triples]
    assert [own.facts["p_lack_of_fit"] <= 0.05 for own in found] == [False, False, False, True]
    assert "There is no p_support" in found[0].summary and "30 genes" in found[0].summary
    assert "p_paper_bootstrap" not in found[0].table


@pytest.mark.usefixtures("shared")
def test_the_simulation_study_with_76_times():
    """Within three standard errors of a mean of 8 runs, by the paper's Table 2."""
    means = study(runs=8, sizes=[76]).estimate[76]
    for name, mean, spread in (("alpha_y", 0.44, 0.054), ("alpha_z", 0.63, 0.098), ("K_xy", 0.91, 0.089)):
        assert means[name] == pytest.approx(mean, abs=3 * spread / np.sqrt(8))
