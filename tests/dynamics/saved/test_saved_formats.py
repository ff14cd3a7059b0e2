"""`format-1/` has fits that 0.1.0 saved, each beside the tables that it wrote: the expected values."""

import base64
import copy
import gzip
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import grnfit
from grnfit.dynamics.report.methods import fit_methods
from grnfit.dynamics.saved.format_1 import migrate
from grnfit.dynamics.saved.writing import headline
from grnfit.dynamics.tables import minimum_table
from grnfit.model import system
from grnfit.network.levels import SolvingOrder, solving_order
from tests import experiments

OLD = Path(__file__).with_name("format-1")
REGRESSION = "ridge-steady-states"
every_fit = pytest.mark.parametrize("name", sorted(folder.name for folder in OLD.iterdir()))


def old_json(name, file="fit"):
    return json.loads(gzip.decompress((OLD / name / f"{file}.json.gz").read_bytes()))


def old_table(name, table):
    path, text = OLD / name / f"{table}.csv.gz", dict.fromkeys(["regulator", "condition", "verdict"], str)
    return pd.read_csv(path, converters=text | {"level": str}) if path.exists() else None


@pytest.fixture
def load(tmp_path):
    def run(document):
        (tmp_path / "fit.json").write_text(json.dumps(document, allow_nan=False))
        return grnfit.load(tmp_path)

    return run


@pytest.fixture
def save(tmp_path):
    def run(result):
        result.save(tmp_path / "again", overwrite=True, report=False)
        return json.loads((tmp_path / "again" / "fit.json").read_bytes(), parse_constant=pytest.fail)

    return run


def assert_same_calls(edges, old):
    """What 0.1.0 called a verdict had no anchor, and opens as an association."""
    associations = old.verdict.replace({"activates": "positive", "represses": "negative"})
    assert edges.association.tolist() == associations.tolist()
    assert_allclose(edges.association_confidence, old.sign_confidence, rtol=1e-12)
    assert not edges.verdict.isin(["activates", "represses"]).any()


def assert_as_written(result, name, band_tolerance=1e-4):
    """What was saved is the same to rounding, and what is solved anew to the integrator's accuracy."""
    edges = old_table(name, "edges")
    assert_same_calls(result.edges, edges)
    assert_like(result.edges, edges[["regulator", "target", "weight", "lower", "upper"]], 1e-12)
    saved = {
        "parameters": result.parameters,
        "minima": minimum_table(result),
        "stimulus": result.stimulus,
        "lcurve": result.l_curve,
    }
    solved = {"genes": result.genes, "levels": result.levels, "splines": result.splines}
    for tables, tolerance in ((saved, 1e-12), (solved, 1e-4)):
        for table, found in tables.items():
            assert_like(found, old_table(name, table), tolerance)
    curves, old_curves = result.trajectories, old_table(name, "trajectories")
    assert_like(curves, old_curves.drop(columns=["lower", "upper"]), 1e-4)
    assert_like(curves, old_curves[["lower", "upper"]], band_tolerance)
    found, old = headline(result), old_json(name)
    for figure in ("objective", "converged", "alpha", "lse", "min_lse", "penalty", "starts", "seed"):
        assert found[figure] == pytest.approx(old[figure], rel=1e-4), figure


def assert_like(found, old, tolerance):
    assert (found is None) == (old is None)
    if old is not None:
        assert_frame_equal(found[old.columns], old, check_dtype=False, rtol=tolerance, atol=tolerance)


def assert_same_json(found, expected, path=""):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key in expected:
            assert_same_json(found[key], expected[key], f"{path}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for pair in zip(found, expected, strict=True):
            assert_same_json(*pair, path)
    else:
        close = pytest.approx(expected, rel=1e-9, abs=1e-12) if isinstance(expected, float) else expected
        assert found == close, path


def shuffle(part, random):
    """Give each table of parameters or of genes an order of its own."""
    if not isinstance(part, dict):
        return
    if "gene" not in part:
        for inner in part.values():
            shuffle(inner, random)
        return
    order = random.permutation(len(part["gene"]))
    for series in part.get("conditions", []):
        for column in series.keys() & {"values", "level", "standard_error", "squares"}:
            series[column] = [series[column][row] for row in order]
    for column, cells in part.items():
        if isinstance(cells, dict):
            part[column] = packed(unpacked(cells)[order])
        elif isinstance(cells, list) and column != "conditions":
            part[column] = [cells[row] for row in order]


def unpacked(cells):
    return np.frombuffer(base64.b64decode(cells["float32_le"]), "<f4").reshape(cells["shape"])


def packed(array):
    return {"shape": array.shape, "float32_le": base64.b64encode(array.astype("<f4").tobytes()).decode()}


@pytest.fixture
def reverse_the_solver(monkeypatch):
    def backwards(network):
        order = solving_order(network)
        return SolvingOrder(tuple(loop[::-1] for loop in order.core), order.leaves[::-1])

    def run():
        monkeypatch.setattr(system, "solving_order", backwards)
        system._number_graph.cache_clear()

    yield run
    system._number_graph.cache_clear()


@every_fit
def test_a_fit_of_format_1_opens_as_it_was_written(name, load):
    result, old = load(old_json(name)), old_json(name)["fit"]
    assert_as_written(result, name)
    assert [list(pair) for pair in result.checksums] == old["checksums"]
    if name == REGRESSION:
        assert result.alpha_chosen == old["weighting"]["chosen"]
        return
    assert (result.method, result.hyperparameters.chosen) == (old["method"], old["weighting"]["chosen"])
    assert asdict(result.hyperparameters.rates) == old["weighting"]["rates"]
    assert (result.workbook and asdict(result.workbook)) == old["workbook"]
    for figure in ("effective_parameters", "lack_of_fit", "p_lack_of_fit") if old["adequacy"] else ():
        assert_array_equal(getattr(result.adequacy, figure), float(old["adequacy"][figure]))
    assert result.supported is None


@every_fit
def test_it_is_the_same_after_saving_again(name, load, save):
    first = load(old_json(name))
    document = save(first)
    assert document["format_version"] == 2 + (name == REGRESSION)
    assert document.keys() == {*old_json(name), "supported"}
    if name != REGRESSION:  # which alone has a new form
        assert_same_json(document["fit"], migrate(old_json(name))["fit"])
    second = load(document)
    assert_as_written(second, name)
    assert save(second) == document


@every_fit
def test_the_order_of_rows_does_not_matter(name, load, save):
    document = save(load(old_json(name)))
    shuffled = copy.deepcopy(document)
    shuffle(shuffled, np.random.default_rng(0))
    assert shuffled["fit"]["parameters"]["kind"] != document["fit"]["parameters"]["kind"]
    result = load(shuffled)
    assert_as_written(result, name)
    assert save(result) == document


@pytest.mark.parametrize("name", sorted({path.name for path in OLD.iterdir()} - {REGRESSION}))
def test_the_order_of_the_solver_does_not_matter(name, load, save, reverse_the_solver):
    before = load(old_json(name))
    document, order = save(before), before.problem.system.unknown_rows
    reverse_the_solver()
    for saved in (old_json(name), document):
        result = load(saved)
        # The workbook's two genes can be solved in only one order.
        assert name == "workbook" or result.problem.system.unknown_rows.tolist() != order.tolist()
        assert_as_written(result, name, band_tolerance=0.02)  # bands are integrated roughly
    assert save(result)["fit"] == document["fit"]


@pytest.mark.parametrize("name", sorted(path.parent.name for path in OLD.glob("*/curves.json.gz")))
def test_given_regulators_get_the_curves_that_were_used(name):
    assert_same_json(migrate(old_json(name))["fit"]["curves"], old_json(name, "curves"))


@every_fit
def test_migration_leaves_its_document_alone(name):
    document = old_json(name)
    migrate(document)
    assert document == old_json(name)


def test_values_are_saved_by_name_in_their_own_units(load, save):
    name = "joint-ratios-signs"
    estimates = pd.DataFrame(save(load(old_json(name)))["fit"]["minima"]["estimates"])
    both = old_table(name, "parameters").query("free").merge(estimates, how="outer")
    assert {"production", "degradation", "initial"} <= set(both.kind)  # which the solver logs
    assert_allclose(both["values"].str[0], both.estimate, rtol=1e-12, equal_nan=False)


def test_values_come_back_to_the_last_digit(load, save):
    """Or else `grnfit report` would take a fit's own analyses for those of another."""
    result = load(old_json("hill-or-paper-absolute"))
    points = np.random.default_rng(0).uniform(-3, 3, (2_000, result.minima[0].point.size))
    result = replace(
        result, minima=(result.minima[0], *(replace(result.minima[0], point=at, saved=None) for at in points))
    )
    first, second = (
        [minimum.values(fit.problem) for minimum in fit.minima] for fit in (result, load(save(result)))
    )
    assert_array_equal(first, second)


def test_the_draws_may_name_more_parameters_than_the_fit_has(load):
    document = migrate(old_json("profiling"))
    draws = document["fit"]["uncertainty"]["draws"]
    for column, text in {"kind": "initial", "regulator": "", "gene": "Zed", "condition": "dZed"}.items():
        draws[column] = [text, *draws[column]]
    draws["values"] = packed(np.pad(unpacked(draws["values"]), ((1, 0), (0, 0))))
    assert_as_written(load(document), "profiling")


def test_a_condition_with_no_name_keeps_its_starting_levels(load, save):
    result = experiments.fit([experiments.series("", experiments.STARTS[0])])
    assert_frame_equal(load(save(result)).parameters, result.parameters, check_exact=True)


DAMAGE = {
    "a short column": lambda fit: fit["parameters"]["value"].pop(),
    "a long column": lambda fit: fit["uncertainty"]["intervals"]["lower"].insert(0, 1.0),
    "an unknown name": lambda fit: fit["minima"]["estimates"]["gene"].__setitem__(0, "other"),
    "a repeated name": lambda fit: fit["weighting"]["noise"]["gene"].__setitem__(0, "Zed"),
    "a missing part": lambda fit: fit.pop("observation"),
    "a missing time": lambda fit: fit["expression"]["conditions"][0]["times"].pop(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused(damage, load):
    document = json.loads(json.dumps(migrate(old_json("profiling"))))
    DAMAGE[damage](document["fit"])
    with pytest.raises(grnfit.InputError, match="damaged"):
        load(document)


def test_an_old_file_with_a_vector_too_long_is_refused(load):
    document = old_json("forward")
    document["fit"]["minima"][0]["point"].append(0.0)
    with pytest.raises(grnfit.InputError, match="damaged"):
        load(document)


def test_an_older_result_keeps_the_version_that_fitted_it(load, save):
    result = load(old_json("workbook"))
    assert save(result)["versions"]["grnfit"] == "0.1.0"
    assert "using grnfit 0.1.0." in fit_methods(result).text[0]
