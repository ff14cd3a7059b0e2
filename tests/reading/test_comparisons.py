"""What each group is compared with, and the error of that. Expected values are SciPy's and least squares'."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import grnfit
from grnfit.expression.design import Experiment
from grnfit.expression.normalisation import in_log2
from grnfit.options import takes
from grnfit.reading.experiment import read_experiment
from grnfit.reading.expression.references import replicate_stems
from grnfit.reading.expression.sheet import sample_template
from grnfit.reading.options import GenomeInputs

NETWORK = grnfit.Network.from_edges([("G0", "G1")])


@takes(GenomeInputs)
def experiment(data, network=NETWORK, **options):
    options["scale"] = options["scale"] or "log2"
    return Experiment(in_log2(read_experiment(network, data, options, genome=True).genome))


def table_of(names, seed=0):
    values = 8 + np.random.default_rng(seed).normal(size=(4, len(names)))
    return pd.DataFrame(values, pd.Index([f"G{row}" for row in range(4)], name="gene"), list(names))


def design(**columns):
    sheet = pd.DataFrame(columns)
    sheet["sample"] = [f"s{row}" for row in sheet.index]
    return sheet, table_of(sheet["sample"])


def compared(found):
    """The conditions that each changing one is against."""
    return {
        found.labels[at]: {found.labels[other] for other in np.flatnonzero(reference(found)[at])}
        for at in np.flatnonzero(found.compared)
    }


def reference(found):
    return found.references.weights[found.references.of_group]


def t_values(found, label, time=np.nan):
    [at] = np.flatnonzero((np.array(found.labels) == label) & np.isclose(found.times, time, equal_nan=True))
    variance = found.noise.unshrunk
    return found.changes()[:, at] / np.sqrt(variance * found.unscaled_variances[at])


def least_squares(table, cells, contrast, *factors):
    """The t values of a contrast of the cells' means, and their degrees of freedom."""
    means = pd.get_dummies(pd.Series(cells))
    x = np.hstack([means, *(pd.get_dummies(factor, drop_first=True) for factor in factors)]).astype(float)
    c = np.append([contrast.get(cell, 0) for cell in means], np.zeros(x.shape[1] - means.shape[1]))
    estimates, squares, rank, _ = np.linalg.lstsq(x, table.to_numpy().T)
    df = len(x) - rank
    return c @ estimates / np.sqrt(squares / df * (c @ np.linalg.solve(x.T @ x, c))), df


@pytest.mark.parametrize("time", [np.nan, 0, 3])
def test_two_groups_give_the_two_sample_t(time):
    sheet, table = design(condition=["mock"] * 3 + ["drug"] * 4, time=time)
    found = experiment(table, samples=sheet)
    test = stats.ttest_ind(table.iloc[:, 3:], table.iloc[:, :3], axis=1)
    np.testing.assert_allclose(t_values(found, "drug", time), test.statistic)
    assert (found.df, compared(found), found.sample_names) == (5, {"drug": {"mock"}}, tuple(table))


def test_pairs_give_the_paired_t():
    sheet, table = design(condition=["a"] * 4 + ["b"] * 4, donor=list("wxyz") * 2)
    found = experiment(table, samples=sheet, control="A")
    test = stats.ttest_rel(table.iloc[:, 4:], table.iloc[:, :4], axis=1)
    np.testing.assert_allclose(t_values(found, "b"), test.statistic)
    np.testing.assert_allclose(
        found.unscaled_variances, (np.eye(2) - reference(found)) ** 2 @ (1 / found.sizes)
    )
    assert found.df == 3


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz")), max_size=8))
def test_unbalanced_batches_and_a_shared_control_give_the_t_of_least_squares(more):
    conditions, batches = zip(*zip("aaabbcc", "xyzxxyz", strict=True), *more, strict=True)
    sheet, table = design(condition=conditions, batch=batches)
    found = experiment(table, samples=sheet, control="a")
    for name in "bc":
        expected, df = least_squares(table, conditions, {name: 1, "a": -1}, sheet.batch)
        np.testing.assert_allclose(t_values(found, name), expected, atol=1e-8)
        assert found.df == df


LEVELS = {"b 3": 1, "a 3": -1}
RESPONSES = LEVELS | {"b 0": -1, "a 0": 1}


@pytest.mark.parametrize(
    ("left_out", "options", "contrast"),
    [
        ([], {}, RESPONSES),
        (["b 0"], {}, LEVELS),
        (["a 0"], {}, LEVELS),
        (["a 0", "b 0"], {}, LEVELS),
        (["a 3"], {}, {"b 3": 1, "a 12": -0.25, "b 0": -1, "a 0": 0.25}),
        ([], {"deleted": {"b": "G0"}}, LEVELS),
        ([], {"deleted": {"b": "G0"}, "baseline": "own"}, RESPONSES),
    ],
)
@pytest.mark.parametrize("batched", [False, True])
def test_a_course_against_its_control(left_out, options, contrast, batched):
    sheet, table = design(condition=np.repeat(["a", "b"], 9), time=np.tile(np.repeat([0, 3, 12], 3), 2))
    cells = sheet.condition + " " + sheet.time.astype(str)
    sheet = sheet.assign(batch=list("xxyxyzyzzxyyxzzxyz")) if batched else sheet
    sheet, table = sheet[kept := ~cells.isin(left_out)], table.loc[:, kept.to_numpy()]
    found = experiment(table, samples=sheet, control="a", **options)
    expected, df = least_squares(table, cells[kept], contrast, *([sheet.batch] if batched else []))
    np.testing.assert_allclose(t_values(found, "b", 3), expected)
    assert (found.df, set(compared(found))) == (df, {"b"})


def test_ratios_to_each_arms_start_give_what_the_levels_do():
    sheet, table = design(condition=np.repeat(["a", "b"], 6), time=np.tile(np.repeat([0, 3], 3), 2))
    starts = np.repeat([table.iloc[:, :3].mean(axis=1), table.iloc[:, 6:9].mean(axis=1)], 6, axis=0).T
    found = experiment(table - starts, samples=sheet, control="a", scale="log2-ratio")
    np.testing.assert_allclose(
        t_values(found, "b", 3), t_values(experiment(table, samples=sheet, control="a"), "b", 3)
    )


def test_a_gene_that_the_control_lacks_has_no_change():
    sheet, table = design(condition=list("aabb") * 2, time=np.repeat([0, 3], 4))
    table.iloc[0, :2] = np.nan
    assert np.isnan(experiment(table, samples=sheet, control="a").changes()[:, -1]).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("ctrl_1,ctrl_2,drug_1,drug_2", {"drug": {"ctrl"}}),
        ("WT_rep1,wt_Rep2,KO rep 1,KO rep 2", {"KO": {"WT"}}),
        ("IL4_R1,UT_R1,IL4_R2,UT_R2", {"IL4": {"UT"}}),
        ("rep1_DMSO,rep2_DMSO,rep1_drug_10uM,rep2_drug_10uM", {"drug_10uM": {"DMSO"}}),
        ("siCtrl1,siCtrl2,siMYC3,siMYC4", {"siMYC": {"siCtrl"}}),
        ("mock,mock.1,drug,drug.1", {"drug": {"mock"}}),
        ("HeLa_veh_A,HeLa_veh_B,HeLa_dex_A,HeLa_dex_B", {"HeLa_dex": {"HeLa_veh"}}),
        ("mock,drug_A,drug_B", {"drug_A": {"mock"}, "drug_B": {"mock"}}),
        ("mock,drug_1,drug_10", {"drug_1": {"mock"}, "drug_10": {"mock"}}),
        ("wt,G1,G2", {"G1": {"wt"}, "G2": {"wt"}}),
        ("heat,cold,salt", dict.fromkeys(["heat", "cold", "salt"], frozenset(["heat", "cold", "salt"]))),
    ],
)
def test_headings_show_replicates_and_their_control(names, expected):
    table = table_of(names.split(","))
    assert (
        compared(experiment(table))
        == compared(experiment(table.T.rename_axis(index="sample", columns=None)))
        == expected
    )


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        ("B_0_Rep1,B_0_Rep2,B_0_Rep3", "one state"),
        ("mouse_1,mouse_2,mouse_3", "one state"),
        ("mouse_A,mouse_B,mouse_C", "--samples"),
        ("S1,S2,S3,S4", "--samples"),
        ("WT_231,WT_245,KO_301,KO_377", "--samples"),
        ("donor1_ctrl,donor2_ctrl,donor1_drug,donor2_drug", "--samples"),
        ("Dox+_1,Dox+_2,Dox-_1,Dox-_2", "--control, with one of Dox+, Dox-"),
        ("wt_1,wt_2,mock_1,mock_2,drug_1,drug_2", "--control"),
    ],
)
def test_replicates_are_never_compared_with_their_mean(faults, names, advice):
    assert advice in faults(experiment, table := table_of(names.split(",")))
    assert faults(experiment, None, steady_states=table)


@given(st.lists(st.text(max_size=12), max_size=8))
def test_any_names_have_stems(names):
    assert len(replicate_stems(names, ())) == len(names)


def test_tables_with_the_same_headings_are_not_pooled(tmp_path):
    for name in ("mock", "drug"):
        table_of(["rep1", "rep2"]).to_csv(tmp_path / f"{name}.csv")
    assert compared(experiment(sorted(tmp_path.iterdir()))) == {"drug": {"mock"}}


def test_a_column_of_conditions_and_the_template_group_samples():
    table = table_of(["mock_1", "mock_2", "drug_1", "drug_2"])
    rows = table.T.reset_index(drop=True).assign(treatment=["mock", "mock", "drug", "drug"])
    for found in (
        experiment(rows.rename_axis(columns=None)),
        experiment(table, samples=sample_template(table)),
    ):
        assert compared(found) == {"drug": {"mock"}}


def test_obs_with_no_time_is_a_sheet(faults):
    anndata = pytest.importorskip("anndata")
    table = table_of([f"cell{number}" for number in range(120)])
    obs = pd.DataFrame({"group": np.repeat(["PBS", "LPS"], 60), "mouse": np.arange(120) // 20}, table.columns)
    cells = anndata.AnnData(table.T, obs)
    assert compared(experiment(cells[::20].copy())) == {"LPS": {"PBS"}}
    assert "single cells" in faults(experiment, cells)
    assert experiment(cells, column={"sample": "mouse"}).df == 4


def test_doses_are_conditions():
    sheet, table = design(condition="drug", dose=[0, 0, 0.5, 0.5, 5, 5])
    expected = {f"drug dose {dose}": {"drug dose 0"} for dose in (0.5, 5)}
    assert compared(experiment(table, samples=sheet)) == expected


def test_each_strain_has_its_own_control():
    sheet, table = design(genotype=np.repeat(["wt", "ko"], 4), treatment=["mock", "mock", "drug", "drug"] * 2)
    found = experiment(table, samples=sheet, control="mock")
    assert compared(found) == {"wt drug": {"wt mock"}, "ko drug": {"ko mock"}}


def test_a_control_that_cannot_be_used_is_refused(faults):
    sheet, table = design(condition=list("aabbcc"))
    assert "the data have: a, b" in faults(experiment, table, samples=sheet, control="z")
    partly = sheet.assign(control=["", "", "a", "a", "", ""])
    assert "no control: c" in faults(experiment, table, samples=partly)
    assert "leave out --control" in faults(experiment, table, samples=partly, control="a")
    assert "Leave out --control" in faults(
        grnfit.check, NETWORK, table, samples=sheet, scale="log2", control="a"
    )
    own = {"control": "a", "deleted": {"b": "G0"}, "baseline": "own"}
    assert "time 0" in faults(experiment, table, samples=sheet, **own)


def test_prep_refuses_groups_with_no_time(faults):
    sheet, table = design(condition=list("aabb"))
    assert "no times" in faults(grnfit.prep, table - 8, samples=sheet)


def test_each_deletion_is_against_its_own_control(shared):
    folder = shared / "ecoli-deletions"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    found = experiment(folder / "expression.tsv.gz", folder / "network.tsv", samples=sheet)
    assert compared(found) == {row.condition: {row.control} for row in sheet.dropna().itertuples()}
