"""Exports of a fit with activities, judged by libSBML, libRoadRunner, petab and NetworkX."""

from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit import Condition, Expression
from grnfit.expression.measurements import Forced
from tests.dynamics.export.test_models import checked, exported, run, simulated

ACTIVE, HIDDEN, BY_MRNA = "=1+1", "<β>", "YAL034W-A"
TARGETS = [f"g{number}" for number in range(9)]
GENES = (ACTIVE, BY_MRNA, *TARGETS)
NETWORK = pd.DataFrame(
    [
        *((ACTIVE, gene, 1) for gene in [*TARGETS[:5], BY_MRNA]),
        *((HIDDEN, gene, -1) for gene in TARGETS[3:]),
        *((BY_MRNA, gene, 1) for gene in [TARGETS[0], TARGETS[8], BY_MRNA]),
    ],
    columns=["regulator", "target", "sign"],
)
TIMES = [0, 0, 5, 5, 12, 30]
LAYOUTS = {
    "wild type": (TIMES, {}),
    "=late": ([0, 4, 9, 9, 20], {"stimulus": (6.0, 8.0)}),
    "mutant": (TIMES, {"deleted": (ACTIVE,)}),
    "raised": ([5, 12], {"forced": (Forced(BY_MRNA, "overexpressed"),)}),
    "settled": ([np.inf, np.inf], {"deleted": (BY_MRNA,)}),
    "both": ([0, 7, 7, np.inf], {}),
}
SCALES = ["log2", "log2-ratio", "counts", "linear"]


@cache
def with_activities(scale="log2", names=tuple(LAYOUTS)):
    random, conditions = np.random.default_rng(0), []
    sizes = random.uniform(1, 2, (len(GENES), 1)) * np.where(np.arange(len(GENES)) < 6, 1, -1)[:, None]
    for name in names:
        times, more = np.array(LAYOUTS[name][0], dtype=float), LAYOUTS[name][1]
        values = sizes * -np.expm1(-times / random.uniform(5, 20)) * (0.3 if more.get("deleted") else 1)
        values += random.normal(0, 0.1, values.shape)
        values = {"log2-ratio": values, "log2": values + 7}.get(scale, np.round(40 * 2**values))
        values[3, 1] = np.nan
        if scale == "counts":
            values[-1] = values[-1] * (times == 0)  # its curve falls below the pseudocount
        conditions.append(Condition(name, times, values, **more))
    result = grnfit.fit(NETWORK, Expression(GENES, tuple(conditions), scale), workers=1)
    assert set(result.latent) == {ACTIVE, HIDDEN} and BY_MRNA in result.acting
    return result


def assert_same_curves(result, path, condition):
    document = checked(path)
    species = {one.getName(): one.getId() for one in document.getModel().getListOfSpecies()}
    ours = result.trajectories.query("condition == @condition").pivot(index="gene", columns="time")["value"]
    ours = ours.loc[:, np.isfinite(ours.columns) | (ours.columns.size == 1)]
    assert set(ours.index) == set(GENES)
    theirs = run(path.read_text("utf-8"), ours.columns, ["y" + species[gene][1:] for gene in ours.index])
    np.testing.assert_allclose(theirs, ours, atol=1e-5, rtol=1e-6)


@pytest.mark.parametrize("scale", SCALES)
def test_sbml_simulates_alike(scale, tmp_path):
    result = with_activities(scale)
    for index, name in enumerate(LAYOUTS if scale == "log2" else ["mutant"]):
        assert_same_curves(result, grnfit.export(result, tmp_path / f"{index}.xml", condition=name), name)


def test_sbml_says_what_it_holds(tmp_path, caplog):
    result = with_activities(names=("mutant", "both"))
    assert_same_curves(result, grnfit.export(result, tmp_path / "a.xml"), "both")
    assert "one condition, here both." in caplog.text and "cannot express its steady state" in caplog.text
    with pytest.raises(grnfit.InputError, match="There is no condition other"):
        grnfit.export(result, tmp_path / "b.xml", condition="other")


@pytest.mark.parametrize("scale", SCALES)
def test_petab_has_our_residuals(scale, tmp_path):
    result = with_activities(scale, tuple(LAYOUTS) if scale == "log2" else ("wild type",))
    problem = exported(result, tmp_path / "petab")
    table = simulated(problem, problem.parameter_df.nominalValue.to_dict())
    assert len(table) == result.counts.sum()
    rmse = ((table.simulation - table.measurement) ** 2).groupby(table.observableId).mean() ** 0.5
    genes = result.genes.set_index("gene").loc[problem.observable_df.observableName.str.removeprefix("gene ")]
    np.testing.assert_allclose(rmse[problem.observable_df.index], genes.rmse, rtol=1e-5)
    np.testing.assert_allclose(problem.observable_df.noiseFormula.astype(float), genes.noise)
    assert problem.parameter_df.estimate.sum() == result.parameters.free.sum()


def test_petab_parameters_drive_the_model(tmp_path):
    """Doubled weights with halved activities give the same curves, and doubled weights alone do not."""
    problem = exported(with_activities(names=("wild type",)), tmp_path / "petab")
    values = problem.parameter_df.nominalValue
    weights, activities = (values.index.str.startswith(prefix) for prefix in ("w__1_1_", "a__1_1_"))
    usual, doubled, both = (
        simulated(problem, (values * 2.0**power).to_dict()).simulation
        for power in (0, 1 * weights, 1 * weights - activities)
    )
    np.testing.assert_allclose(both, usual, atol=1e-6)
    assert np.abs(doubled - usual).max() > 0.1


def test_graphs_and_levels_have_the_weights(tmp_path):
    result = with_activities()
    result.save(tmp_path / "fit", report=False)
    weights = result.edges.set_index(["regulator", "target"]).weight.to_dict()
    for graph in (
        result.to_networkx(),
        nx.read_graphml(grnfit.export(tmp_path / "fit", tmp_path / "a.graphml")),
    ):
        assert nx.get_edge_attributes(graph, "weight") == weights
    strengths = grnfit.levels(tmp_path / "fit").genes.set_index("gene").out_strength
    assert strengths[HIDDEN] == pytest.approx(sum(abs(w) for (by, _), w in weights.items() if by == HIDDEN))


def test_a_workbook_is_refused(tmp_path):
    with pytest.raises(grnfit.InputError, match=r"unmeasured activity, as of .* --regulators mrna"):
        grnfit.export(with_activities(), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
