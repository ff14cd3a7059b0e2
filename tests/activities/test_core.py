"""From a result of `activity` to the input of a fit."""

import json
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import grnfit
from grnfit.activities.tables import core_network
from grnfit.expression import Condition, Expression
from grnfit.expression.measurements import Forced
from grnfit.reading.study import gather
from grnfit.writing.expression import unzipped, zipped

GENES = [f"G{number}" for number in range(200)]
NETWORK = pd.DataFrame({"regulator": np.repeat(["AP1", "G198", "G199"], 20), "target": GENES[:60], "sign": 1})
NETWORK.loc[::4, "sign"] = -1
SHEET = pd.DataFrame(
    [
        (f"{name}{time}{batch}", name, time, batch)
        for name in ("mock", "drug")
        for time in (0, 1, 2)
        for batch in "abc"
    ],
    columns=["sample", "condition", "time", "batch"],
)
NAMES = pd.DataFrame({"alias": [f"id{gene}" for gene in GENES], "gene": GENES})
INPUTS = {"samples": SHEET, "names": NAMES, "scale": "log2", "control": "mock"}


def levels(effect=2.0):
    values = np.random.default_rng(0).normal(8, 0.2, (len(GENES), len(SHEET)))
    values[:20] += effect * np.outer(NETWORK.sign[:20], SHEET.time * (SHEET.condition == "drug"))
    return pd.DataFrame(values, pd.Index(NAMES.alias, name="gene"), SHEET["sample"].tolist())


@pytest.fixture(scope="module")
def found():
    return grnfit.activity(NETWORK, levels(), **INPUTS)


@pytest.fixture
def folder(found, tmp_path):
    return found.save(tmp_path / "first", report=False).rename(tmp_path / "moved")


def test_the_study_is_that_of_the_core_with_the_same_inputs(found, folder):
    assert found.core.values.tolist() == sorted(NETWORK[:20].values.tolist())
    expected, _ = gather(found.core, levels(), **INPUTS)
    for source in (found, folder, str(folder), grnfit.load(folder)):
        study, _ = gather(source)
        assert (study.network, study.signs, study.latent) == (expected.network, expected.signs, ("AP1",))
        assert study.other_names == expected.other_names
        (series,), (usual,) = study.genome.conditions, expected.genome.conditions
        assert series.corrected_by == "mock" and study.genome.spent_freedom == 2
        np.testing.assert_allclose(series.values, usual.values)


def test_edits_and_further_options_count_under_the_same_names(folder):
    (folder / "core.csv").write_text("regulator,target,sign\nAP1,G1,-1\nG199,idG150,\n")
    study, _ = gather(folder, prior=NETWORK, degradation={"idG2": 0.5}, trust="idG199", half_life=1)
    assert study.network.edges == (("AP1", "G1"), ("G199", "idG150")) and study.signs == {("AP1", "G1"): -1}
    assert (study.latent, study.trusted, study.rates) == (("AP1",), ("G199",), {"G2": 0.5})
    with pytest.raises(grnfit.InputError, match="leave out: --expression, --scale, --control"):
        gather(folder, levels(), scale="log2", control="mock")


def test_a_result_that_cannot_be_fitted_says_what_to_do(folder):
    def refused(source, message):
        with pytest.raises(grnfit.InputError, match=message):
            gather(source)

    refused(grnfit.activity(NETWORK, levels(0.0), **INPUTS), "no regulator responds")
    untimed = grnfit.activity(NETWORK, levels(), **INPUTS | {"samples": SHEET.drop(columns="time")})
    refused(untimed, "no time course and no deletion")
    changes = pd.DataFrame({"gene": GENES, "log2FoldChange": levels().iloc[:, -1].values - 8, "lfcSE": 0.2})
    refused(stated := grnfit.activity(NETWORK, statistics=changes), "--statistics")
    assert not stated.data and "grnfit fit" not in f"{stated}{untimed}"
    refused(folder.parent, "not one that `grnfit activity` wrote")
    (folder / "data.zip").write_bytes(b"other")
    refused(folder, "damaged")
    (folder / "data.zip").unlink()
    refused(folder, "missing")
    record = json.loads((folder / "analysis.json").read_text())
    del record["facts"]["why_no_fit"]
    (folder / "analysis.json").write_text(json.dumps(record))
    refused(folder, "older grnfit")


def test_the_core_keeps_a_complex_and_a_mutant_and_leaves_a_silent_gene():
    names = ["AP1", "QUIET", "CUT", "ALIKE", "GONE", "IDLE"]
    regulators = pd.DataFrame(
        {"regulator": names, "expressed": ["no"] * 3 + ["yes"] * 3, "finding": [1, 2, 3, 1, None, None]}
    )
    edges = pd.DataFrame({"regulator": [*names, "AP1"], "target": ["G1"] * 6 + ["CUT"], "known_sign": 1})
    core = core_network(regulators, edges, {"G1"}, {"QUIET"}, {"GONE"})
    assert list(core.regulator) == ["ALIKE", "AP1", "GONE"]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(arrays(float, (2, 3)), st.text())
def test_kept_data_come_back_exactly(values, name):
    times, samples = np.array([0, 0.1, np.inf]), ("a", "b", name)
    plain = Condition(name, times, values)
    full = Condition(
        "full", times, values, ("A",), (0.0, np.inf), "wild-type", samples, (Forced("B", "induced", 2.0),)
    )
    full = replace(full, treatment="heat", control=name, corrected_by="mock", sample_names=samples)
    data = Expression(
        ("A", name),
        (plain, replace(full, baseline_stated=True, batch_errors=values)),
        "log2",
        "hours",
        2,
        1.5,
    )
    again, header = unzipped(zipped(data, {"name": name}))
    assert header == {"name": name}
    for one, other in zip((data, *data.conditions), (again, *again.conditions), strict=True):
        for part in {field.name for field in fields(one)} - {"conditions"}:
            np.testing.assert_equal(getattr(one, part), getattr(other, part))
