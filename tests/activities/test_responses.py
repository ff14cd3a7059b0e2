"""The one estimate of each regulator, on comparisons of groups whose truth is known."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import grnfit
from grnfit.activities.constants import PENALTY
from grnfit.activities.regression import RegulonRegression, permutation_p

GENES = [f"G{number}" for number in range(1_500)] + [f"TF{number}" for number in range(20)]
PRIOR = pd.DataFrame(
    [(f"TF{row // 30}", f"G{row}", -1 if row % 2 else 1) for row in range(600)],
    columns=["regulator", "target", "sign"],
)


def experiment(effects, replicates=3, between_cultures=0.0, prior=PRIOR, seed=0):
    """Log2 levels. A regulator's effect moves each of its targets by that much."""
    random, columns = np.random.default_rng(seed), {}
    weights = prior.pivot(index="target", columns="regulator", values="sign").reindex(GENES).fillna(0)
    level = random.uniform(6, 12, len(GENES))
    for group, effect in {"ctrl": {}, "drug": effects}.items():
        for number in range(1, replicates + 1):
            activity = pd.Series(effect, dtype=float).reindex(weights.columns, fill_value=0.0)
            activity += random.normal(0, between_cultures, activity.size)
            columns[f"{group}_{number}"] = level + weights @ activity + random.normal(0, 0.25, len(GENES))
    return pd.DataFrame(columns).rename_axis("gene")


def named(found):
    return found.regulators.query("q_value <= 0.05").set_index("regulator").direction.to_dict()


@pytest.fixture(scope="module")
def found():
    return grnfit.activity(PRIOR, experiment({"TF0": 1.5, "TF1": -1.0}), scale="log2")


def test_two_groups_name_the_regulators_and_their_size(found):
    assert named(found) == {"TF0": "up", "TF1": "down"}
    treated = found.activities.query("condition == 'drug'").set_index("regulator")
    assert treated.activity[["TF0", "TF1"]].tolist() == pytest.approx([1.5, -1.0], abs=0.12)
    assert set(treated.query("q_value <= 0.05").index) == {"TF0", "TF1"}


def test_the_score_the_band_and_the_q_value_agree(found):
    rows = found.activities
    assert rows.q_value.notna().all() and (np.sign(rows.score) == np.sign(rows.activity)).all()
    assert ((rows.lower <= rows.activity) & (rows.activity <= rows.upper)).all()
    assert (rows.lower * rows.upper > 0)[rows.q_value <= 0.05].all()


def test_the_samples_of_a_group_average_to_its_activity(found):
    samples = found.sample_activities.set_index("sample")
    assert list(samples.index) == [f"{group}_{number}" for group in ("ctrl", "drug") for number in (1, 2, 3)]
    means = found.activities.pivot(index="condition", columns="regulator", values="activity")
    np.testing.assert_allclose(samples.groupby(lambda name: name[:4]).mean()[means.columns], means, atol=1e-9)


@pytest.mark.parametrize("columns", [["regulator", "target", "sign"], ["regulator", "target"]])
def test_regulons_that_vary_between_cultures_are_not_named(columns):
    tables = (experiment({}, between_cultures=0.5 * (np.arange(20) < 5), seed=seed) for seed in range(20))
    runs = [named(grnfit.activity(PRIOR[columns], table, scale="log2")) for table in tables]
    assert sum(map(bool, runs)) <= 2


def test_targets_of_unknown_sign_may_move_as_one_or_both_ways():
    true = PRIOR.assign(sign=PRIOR.sign.where(PRIOR.regulator != "TF1", 1))
    table = experiment({"TF0": 1.5, "TF1": -1.0}, prior=true)
    assert named(grnfit.activity(PRIOR.iloc[:, :2], table, scale="log2")) == dict.fromkeys(
        ["TF0", "TF1"], "unknown"
    )


def test_regulators_with_the_same_targets_are_one_finding():
    twin = PRIOR.query("regulator == 'TF0'").iloc[2:].assign(regulator="Twin")
    found = grnfit.activity(pd.concat([PRIOR, twin]), experiment({"TF0": 1.0}), scale="log2")
    assert found.regulators.dropna(subset="finding").set_index("regulator").finding.to_dict() == {
        "TF0": 1,
        "Twin": 1,
    }
    assert "TF0 or Twin is up" in found.summary
    assert found.activities.query("regulator == 'TF0'").activity.max() == pytest.approx(1.0, abs=0.12)


@pytest.mark.parametrize("silence", [lambda t: t.drop("TF0"), lambda t: t.mul(t.index != "TF0", axis=0)])
def test_a_regulator_with_no_counts_does_not_lead(silence):
    counts = (2 ** experiment({"TF0": 2.0, "TF1": 1.5})).round()
    first = grnfit.activity(PRIOR, silence(counts), scale="counts").regulators.head(2)
    assert first[["regulator", "expressed"]].to_numpy().tolist() == [["TF1", "yes"], ["TF0", "no"]]


def test_without_replicates_the_headline_promises_nothing():
    table = experiment({"TF0": 2.0}, replicates=1).set_axis(["ctrl", "drug"], axis=1)
    found = grnfit.activity(PRIOR, table, scale="log2")
    assert named(found) == {"TF0": "up"}
    assert "promises no false discovery rate" in found.summary.splitlines()[0]


def test_a_table_of_statistics_gives_what_its_samples_give(command, tmp_path):
    table = experiment({"TF0": 1.5, "TF1": -1.0})
    control, treated = table.iloc[:, :3], table.iloc[:, 3:]
    limma = pd.DataFrame(
        {"logFC": treated.mean(axis=1) - control.mean(axis=1), "t": stats.ttest_ind(treated.T, control.T)[0]}
    )
    limma.to_csv(path := tmp_path / "drug.csv")
    PRIOR.to_csv(prior := tmp_path / "prior.csv", index=False)
    assert (
        command("activity", "--network", prior, "--statistics", path, "-o", tmp_path / "out").exit_code == 0
    )
    found = grnfit.load(tmp_path / "out")
    assert named(found) == named(grnfit.activity(PRIOR, statistics=limma)) == {"TF0": "up", "TF1": "down"}
    assert "give those if you have them" in found.summary
    with pytest.raises(grnfit.InputError, match="either --expression or --statistics"):
        grnfit.activity(PRIOR, table, statistics=limma)


def test_two_groups_are_drawn_as_ranked_effects_with_their_samples(found):
    axes = found.plot().axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["TF0", "TF1"]
    control, treated = (dots.get_offsets()[:, 0].reshape(3, 2).mean(axis=0) for dots in axes.collections[1:])
    np.testing.assert_allclose(treated - control, [bar.get_width() for bar in axes.patches])


def test_statistics_go_by_common_names_and_not_by_their_files(tmp_path):
    table = experiment({"TF0": 1.5})
    change = table.iloc[:, 3:].mean(axis=1) - table.iloc[:, :3].mean(axis=1)
    pd.DataFrame({"logFC": change, "t": change / 0.2}).to_csv(path := tmp_path / "toptable.csv")
    names = pd.DataFrame({"systematic": ["TF0"], "standard": ["ccpA"]})
    found = grnfit.activity(PRIOR, statistics=path, names=names)
    assert str(found).startswith("ccpA is up:") and "toptable" not in str(found)
    assert found.plot("ccpA").axes[0].get_yticklabels()[0].get_text() == "ccpA"


def test_a_result_of_format_1_opens_whole(command, tmp_path):
    """grnfit 0.2.0 saved this folder, from a simulated genome of 150 genes."""
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    found = grnfit.load(folder)
    assert set(found.tables) == {path.stem for path in folder.glob("*.csv")}
    for name, table in found.tables.items():
        saved = pd.read_csv(folder / f"{name}.csv")
        assert list(table) == list(saved)
        numbers = table.select_dtypes("number").astype(float)
        np.testing.assert_allclose(numbers, saved[numbers.columns].astype(float))
    assert command("report", folder).exit_code == 0
    assert "manual of grnfit 0.2.0" in (folder / "report.html").read_text(encoding="utf-8")


@given(st.integers(0, 100))
def test_the_posterior_is_that_of_a_linear_model_without_those_left_out(seed):
    random = np.random.default_rng(seed)
    model = RegulonRegression.of(sparse.csr_array(random.integers(-1, 2, (40, 4)).astype(float)))
    model, values = model.without([np.array([2, 3]), *[np.array([], int)] * 3]), random.normal(size=(40, 2))
    for row, kept in {0: [0, 1], 1: [0, 1, 2, 3]}.items():
        design = model.design.toarray()[:, kept]
        design -= design.mean(axis=0)
        covariance = np.linalg.inv(design.T @ design + PENALTY * np.eye(len(kept)))
        estimator = (covariance @ design.T)[row]
        np.testing.assert_allclose(model.means(values)[row], estimator @ values, atol=1e-9)
        assert model.deviations[row] ** 2 == pytest.approx(covariance[row, row])
        assert model.chance_deviations[row] == pytest.approx(np.linalg.norm(estimator))
        assert model.kept_share[row] == pytest.approx(estimator @ design[:, row])


@pytest.mark.parametrize(("size", "z"), [(5, 2.0), (5, 4.5), (30, 4.0)])
def test_the_chance_of_a_random_set_is_the_exact_one_for_skewed_values(size, z):
    """A sum of exponential values has a gamma distribution."""
    values = stats.expon.ppf((np.arange(200_000) + 0.5) / 200_000)
    exact = stats.gamma.sf(size + z * size**0.5, size) + stats.gamma.cdf(size - z * size**0.5, size)
    assert permutation_p(values, np.array([z]), np.array([size]))[0] == pytest.approx(exact, rel=0.1)


def test_a_gene_that_one_contrast_lacks_counts_in_the_others():
    table = experiment({"TF0": 1.5})
    whole = pd.DataFrame({"log2FoldChange": table.drug_1 - table.ctrl_1, "lfcSE": 0.35})
    found = grnfit.activity(PRIOR, statistics={"a": whole, "b": whole.iloc[30:], "c": whole.iloc[30:]})
    assert named(found) == {"TF0": "up"} and found.regulators.condition[0] == "a"


def test_an_expressed_regulator_leads_its_silent_twin():
    prior = pd.concat([PRIOR.iloc[3:], PRIOR.query("regulator == 'TF0'").assign(regulator="Silent")])
    found = grnfit.activity(prior, (2 ** experiment({"TF0": 1.0})).round(), scale="counts")
    assert found.regulators.regulator[0] == "TF0" and named(found)["TF0"] == "up"


def test_an_activator_and_a_repressor_of_the_same_genes_keep_their_directions():
    mirror = PRIOR.query("regulator == 'TF0'").assign(regulator="Twin", sign=lambda edges: -edges.sign)
    found = grnfit.activity(pd.concat([PRIOR, mirror]), experiment({"TF0": 1.5}), scale="log2")
    assert "TF0 is up" in found.summary and "Twin is down" in found.summary


@pytest.mark.parametrize("scale", [None, "log2"])
def test_a_course_with_no_time_0_is_compared_with_its_mock(scale):
    table = pd.concat([experiment({"TF0": 1.5}, seed=seed) for seed in (0, 1)], axis=1, ignore_index=True)
    table = pd.concat(
        [half.sub(half.mean(axis=1), axis=0) for half in (table.iloc[:, :6], table.iloc[:, 6:])], axis=1
    ).add_prefix("s")
    sheet = pd.DataFrame(
        {"sample": table.columns, "condition": (["mock"] * 3 + ["drug"] * 3) * 2, "time": [3] * 6 + [12] * 6}
    )
    rows = grnfit.activity(PRIOR, table, samples=sheet, scale=scale).activities.query("regulator == 'TF0'")
    assert rows.activity.tolist() == pytest.approx([0, 0, 1.5, 1.5], abs=0.15)
