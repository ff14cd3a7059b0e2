"""Which columns are samples, what tells samples apart, and which rows are one gene."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import grnfit
from benchmarks.simulated_activities import simulate
from grnfit import read_expression
from grnfit.expression.normalisation import in_log2
from grnfit.expression.profiles import profiles
from grnfit.options import takes
from grnfit.reading.experiment import read_experiment
from grnfit.reading.headings import heading_words, is_annotation
from grnfit.reading.options import GenomeInputs

NETWORK = grnfit.Network.from_edges([("G0", "G1")])
NAMES = ["ctrl_1", "ctrl_2", "ctrl_3", "drug_1", "drug_2", "drug_3"]
NOISE = np.random.default_rng(1).normal(size=(120, 4))


@takes(GenomeInputs)
def read(data, **options):
    options["scale"] = options["scale"] or "counts"
    return read_experiment(NETWORK, data, options, genome=True).genome


def frame(values, names):
    return pd.DataFrame(values, pd.Index([f"G{row}" for row in range(len(values))], name="gene"), names)


def counts():
    random = np.random.default_rng(0)
    return frame(random.poisson(random.lognormal(5, 1, (120, 1)), (120, 6)), NAMES)


@pytest.mark.parametrize(
    "heading",
    [
        "txStart",
        "start_position",
        "Gene end (bp)",
        "exonic_length",
        "a_vs_b.adj.P.Val",
        "CI.L",
        "x_FDR",
        "exonic_size",
        "Pr(>F)",
    ],
)
def test_annotation_is_known_by_its_heading(heading, caplog):
    assert_array_equal(profiles(read(counts().assign(**{heading: np.arange(120)}))), counts())
    assert heading in caplog.text


@pytest.mark.parametrize("heading", ["heat_end", "upper_leaf", "Col_SD", "P1", "GC_1", "start_rep1", "CI_1"])
def test_samples_are_not_taken_for_annotation(heading):
    assert not is_annotation(heading)


def test_a_sheet_makes_a_sample_of_any_column():
    sheet = pd.DataFrame({"sample": ["start", "end"], "time": [0, 1]})
    assert (
        profiles(read(counts().iloc[:, :2].set_axis(["start", "end"], axis=1), samples=sheet)).shape[1] == 2
    )


def test_two_units_are_a_question_that_one_option_answers(faults):
    both = counts().add_suffix("_count").join((counts() / 7).add_suffix("_FPKM"))
    assert "--column value=count" in faults(read, both)
    found = read(both, column={"value": "count"})
    assert [one.name for one in found.conditions] == ["ctrl", "drug"]
    assert_array_equal(profiles(found), counts())


@pytest.mark.parametrize(
    ("table", "scale"),
    [
        (counts().assign(odd=np.arange(120) * 10**5), "linear"),
        (counts().assign(odd=np.arange(120)), "counts"),
        (frame(NOISE, list("abcd")).assign(odd=np.linspace(0, 1, 120)), "log2-ratio"),
        (frame(NOISE[:, :1] + [0, -1, 1], ["odd", "odd_lower", "odd_upper"]), "log2-ratio"),
    ],
)
def test_a_column_unlike_the_others_is_a_question(table, scale, faults):
    message = faults(read, table, scale=scale)
    assert "'odd" in message
    assert "--column ignore" in message


def test_means_beside_their_samples_are_left_out(caplog):
    assert_array_equal(profiles(read(counts().assign(ctrl_mean=1.5, drug_mean=2.5))), counts())
    assert "ctrl_mean" in caplog.text


@pytest.mark.parametrize("mark", ["{}", "_biorep{}"])
def test_a_mean_knows_its_replicates_by_any_mark(mark):
    names = [tissue + mark.format(at) for tissue in ("liver", "tumor") for at in (1, 2, 3)]
    assert_array_equal(score(counts().set_axis(names, axis=1).assign(liver_mean=1.5)), score(counts()))


@pytest.mark.parametrize(
    "names",
    [
        "FC_1 FC_2 FC_3 HC_1 HC_2 HC_3",
        "low_1 average_1 high_1 low_2 average_2 high_2",
        "AVG_1 AVG_2 AVG_3 mock_1 mock_2 mock_3",
        "TCGA-FC-7708 TCGA-FC-7961 TCGA-EJ-5494 TCGA-EJ-5495 TCGA-G9-6329 TCGA-CH-5737",
        "p1_norm p1_tumour p2_norm p2_tumour p3_norm p3_tumour",
    ],
)
def test_a_quantitys_word_may_be_part_of_a_name(names):
    assert_array_equal(score(counts().set_axis(names.split(), axis=1)), score(counts()))


@pytest.mark.parametrize("heading", ["drug_FC", "FC_drug", "FC_6h_vs_0h", "log2(FC)", "average_risk"])
def test_one_column_of_another_quantity_is_not_offered_as_the_data(heading, faults):
    message = faults(score, counts().assign(**{heading: counts().ctrl_1}))
    assert f"'{heading}'" in message and "value=" not in message


def test_raw_beside_normalised_is_a_question_however_the_samples_are_spelled(faults):
    both = counts().add_prefix("Sample_").add_suffix("_raw").join(counts().add_suffix("_norm"))
    assert "value=raw" in faults(read, both)


def test_norm_may_name_samples():
    table = counts().set_axis([f"{kind}_{at}" for kind in ("norm", "tumour") for at in (1, 2, 3)], axis=1)
    assert [one.name for one in read(table, control="norm").conditions] == ["norm", "tumour"]


def score(table, **options):
    network = pd.DataFrame({"regulator": "G0", "target": [f"G{at}" for at in range(1, 9)], "sign": 1})
    return grnfit.score(network, table, scale="counts", **options)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (counts().add_prefix("abundance."), "value=abundance"),
        (counts().add_prefix("norm."), "value=norm"),
        (counts().sum(axis=1).rename("Sum"), "'Sum'"),
        (pd.DataFrame({"a_lo": counts().ctrl_1, "a_hi": counts().ctrl_1 + 1}), "confidence limits"),
    ],
)
def test_score_asks_about_columns_that_are_no_samples(more, cause, faults):
    assert cause in faults(score, counts().join(more))


def test_score_takes_one_quantity_and_cells_of_any_size():
    cells = counts().assign(tiny=np.arange(120) == 50).astype(int)
    both = cells.add_prefix("counts.").join((cells / 7).add_prefix("abundance."))
    assert_array_equal(score(both, column={"value": "counts"}), score(cells))
    assert len(score(cells)) == 7


def test_size_factors_a_thousandfold_apart_are_a_question(faults):
    table = counts() * [1, 1, 1, 1, 1, 2000]
    sheet = pd.DataFrame({"sample": NAMES, "condition": [name[:4] for name in NAMES]})
    assert "drug_3" in faults(in_log2, read(table, samples=sheet))


def test_the_same_headings_in_every_file_are_a_question_unless_they_number_replicates(write, faults):
    def files(headings):
        text = counts().iloc[:, :2].set_axis(headings, axis=1).to_csv()
        return [write(text, f"{name}.csv") for name in ("ctrl", "drug")]

    assert "unique, multi" in faults(read, files(["unique", "multi"]))
    assert [one.name for one in read(files(["rep1", "rep2"])).conditions] == ["ctrl", "drug"]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("dex_nM", [0, 0, 0, 1, 2, 3]), ("dex", [0, 0, 0, 1, 10, 100]), ("dex", [f"{x}uM" for x in range(6)])],
)
def test_a_dose_in_a_sheet_is_never_pooled(heading, cells, faults):
    sheet = pd.DataFrame({"sample": NAMES, "time": [0, 0, 0, 1, 1, 1], heading: cells})
    assert f"'{heading}'" in faults(read, counts(), samples=sheet)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("description", ["", "", "low", "low", "high", "high"]),
        ("description", [f"title: {dose} nM, rep {at}" for at, dose in enumerate([0, 0, 1, 1, 5, 5])]),
        ("description", [f"weight: 2{at} mg, glucose: {at + 1}00 mg/dl" for at in range(6)]),
        ("title", [f"drug {dose}uM rep{at % 2}" for at, dose in enumerate([0, 0, 1, 1, 5, 5])]),
    ],
)
def test_doses_in_free_text_are_not_pooled(heading, cells, faults):
    sheet = pd.DataFrame({"sample": NAMES, "time": [0, 0, 1, 1, 1, 1], heading: cells})
    assert f"'{heading}'" in faults(read, counts(), samples=sheet)


@pytest.mark.parametrize(
    "cells",
    [
        ["", "", "low RIN", "", "", ""],
        [f"mouse {one}, 5 nM" for one in "abcdef"],
        *([text.format(at) for at in range(6)] for text in ("tumor size: 1{} mm", "RNA input: 9{} ng")),
    ],
)
def test_remarks_on_single_samples_are_no_question(cells):
    sheet = pd.DataFrame({"sample": NAMES, "time": [0, 0, 0, 1, 1, 1], "description": cells})
    assert_array_equal(profiles(read(counts(), samples=sheet)), counts())


def test_the_advice_on_a_second_factor_keeps_the_first(faults):
    sheet = pd.DataFrame({"sample": NAMES, "treatment": ["ctrl"] * 2 + ["drug"] * 4, "line": list("aaaabb")})
    advised = re.findall(r"--column (condition=\w+)", faults(read, counts(), samples=sheet))
    found = read(counts(), samples=sheet, column=advised, control="ctrl a")
    assert [one.name for one in found.conditions] == ["ctrl a", "drug a", "drug b"]


@pytest.mark.parametrize("layout", ["timed", "untimed", "long", "numbered", "stacked"])
def test_a_dose_in_the_table_is_never_pooled(layout, faults):
    rows = counts().T.reset_index(drop=True).assign(dose=[0, 0, 0, 1, 10, 100], time=[0, 0, 0, 1, 1, 1])
    table = {
        "timed": rows,
        "untimed": rows.drop(columns="time").assign(condition=[name[:4] for name in NAMES]),
        "long": rows.melt(["dose", "time"], var_name="gene"),
        "numbered": rows.assign(replicate=[1, 2, 3] * 2).melt(["dose", "time", "replicate"], var_name="gene"),
        "stacked": pd.concat([counts().assign(dose=dose) for dose in (1, 2)]),
    }[layout]
    assert "'dose'" in faults(read, table)


@pytest.mark.parametrize(
    "labels",
    [
        *("CT18,CT22,CT2,CT6", "20:00,22:00,0:00,2:00", "ZT0,ZT8,ZT16,ZT0", "ZT20_r1,ZT20_r2,ZT0_r1,ZT0_r2"),
        *("16h,20h,0h,4h", "22,22,0,2", "2100,2230,0000,0400", "2200,0,200,400"),
    ],
)
def test_clock_times_that_pass_midnight_are_a_question(labels, write, faults):
    assert "next day" in faults(read_expression, write(f"gene,{labels}\nA,1,2,3,4\n"))


def test_times_that_pass_noon_are_a_question(write, faults):
    assert "11h and then 13h" in faults(read_expression, write("gene,9:00,11:00,1:00,3:00\nA,1,2,3,4\n"))


@pytest.mark.parametrize(
    ("labels", "times"), [("12h,18h,24h,6h", [6, 12, 18, 24]), ("1:00,8:00,1:00,8:00", [60, 60, 480, 480])]
)
def test_elapsed_hours_are_no_clock(labels, times, write):
    assert sorted(read_expression(write(f"gene,{labels}\nA,1,2,3,4\n")).conditions[0].times) == times


def test_even_hours_that_start_over_are_replicates(write):
    [found] = read_expression(write("gene,0,8,16,0,8,16\nA,0,2,3,0,5,6\n")).conditions
    assert sorted(found.times) == [0, 0, 8, 8, 16, 16]


def test_so_they_are_in_a_column(write, faults):
    assert "next day" in faults(read_expression, write("ZT,A\n16,1\n20,2\n0,3\n4,4\n"))


@pytest.mark.parametrize(
    "labels",
    [
        *("ZT0,ZT12,ZT20,ZT4", "ZT0_r1,ZT12_r1,ZT0_r2,ZT12_r2", "2h,6h,20h,0h", "0,12,0,12", "1440,0,15,30"),
        *("6h,12h,18h,0h", "600,1200,1800,0"),
    ],
)
def test_other_orders_are_sorted(labels, write):
    assert read_expression(write(f"gene,{labels}\nA,1,2,3,4\n")).conditions[0].times.min() == 0


@given(st.lists(st.integers(0, 5), min_size=1, max_size=12), st.sampled_from(["column", "names", "long"]))
def test_counts_of_transcripts_add_up_as_in_pandas(owners, how):
    table = pd.DataFrame({"transcript_id": [f"tx{at}" for at in range(len(owners))]})
    table = table.assign(gene_id=[f"G{one}" for one in owners], **{"0h": table.index, "1h": table.index + 7})
    expected = table.groupby("gene_id", sort=False)[["0h", "1h"]].sum()
    names = table.iloc[:, :2].assign(note="x") if how == "names" else None
    table = table.drop(columns="gene_id") if how == "names" else table
    table = table.melt(["transcript_id", "gene_id"], var_name="time") if how == "long" else table
    found = read_expression(table, names=names, scale="counts")
    assert found.genes == tuple(expected.index)
    assert_array_equal(profiles(found), expected)


def test_transcripts_outside_the_network_add_up_too():
    names = pd.DataFrame(
        {"TXNAME": [f"tx{at}" for at in range(120)], "GENEID": [f"G{at // 2}" for at in range(120)]}
    )
    found = read(counts().set_axis(pd.Index(names.TXNAME, name="id")), names=names)
    assert_array_equal(profiles(found), counts().groupby(np.arange(120) // 2).sum())


def test_gencodes_long_names_are_known_by_their_transcripts():
    ids = [f"ENST{at:011}" for at in range(120)]
    names = pd.DataFrame({"TXNAME": ids, "GENEID": [f"G{at // 2}" for at in range(120)]})
    found = read(
        counts().set_axis([f"{one}.2|ENSG00000000001.4|-|-|X-201|X|900|" for one in ids]), names=names
    )
    assert_array_equal(profiles(found), counts().groupby(np.arange(120) // 2).sum())


def test_a_total_is_no_gene(write):
    assert read_expression(write("gene,0,1\nA,1,2\nTOTAL,1,2\n")).genes == ("A",)
    assert read_expression(write("time,A,Total\n0,1,1\n1,2,2\n")).genes == ("A",)


def test_hr_is_a_gene_among_genes_and_a_time_before_them():
    rows = counts().T.rename(columns={"G7": "Hr", "G119": "Cpm"})
    assert {"Hr", "Cpm"} <= set(read(rows).genes)
    rows = counts().T.reset_index(drop=True)
    rows.insert(0, "Hr", [0, 0, 0, 1, 1, 1])
    assert read(rows).conditions[0].times.max() == 1


@pytest.mark.parametrize("names", [{"G2": "Hr"}, {"G2": "Hr", "G3": "Cpm"}, {"G2": "Cpm", "G3": "Hr"}])
def test_a_gene_named_like_a_heading_may_come_first(names):
    rows = counts().iloc[[*range(2, 120), 0, 1]].T.rename(columns=names)
    assert_array_equal(profiles(read(rows)), rows.T)


def test_hr_that_may_be_either_is_a_question(faults):
    rows = counts().T.reset_index(drop=True)
    rows.insert(0, "Hr", [0, 2, 6, 0, 2, 2])
    rows.insert(0, "condition", list("aaabbb"))
    assert "--column time=Hr" in faults(read, rows)
    assert read(rows, column={"time": "Hr"}).conditions[0].times.tolist() == [0, 2, 6]
    assert read(rows.assign(time=[0, 1, 3] * 2)).conditions[0].times.tolist() == [0, 1, 3]


def test_an_unreadable_network_does_not_put_the_data_at_fault(write, faults):
    message = faults(grnfit.activity, write(",A,B\nC,1,0\nD,0,1\n"), counts(), scale="counts")
    assert "--orientation" in message and "times" not in message


def test_a_refusal_does_not_blame_a_column_that_was_never_looked_for(write, faults):
    sheet = pd.DataFrame({"id": NAMES, "colour": list("aaabbb")})
    assert "spelling" not in faults(read, counts(), samples=sheet, column={"sample": "id"})
    assert "spelling" not in faults(read, write(""), column={"sample": "id"})
    assert "spelling" in faults(read, counts(), samples=sheet, column={"sample": "id", "condition": "color"})


def test_glued_headings_of_a_network_come_apart():
    assert [heading_words(one) for one in ("TFLocus", "targetid", "TF_ID")] == [
        {"tf", "locus"},
        {"target", "id"},
        {"tf", "id"},
    ]


def test_a_sum_that_lacks_a_part_is_missing(write):
    found = read_expression(write("gene,0,1\nA,1,2\nA,3,\nB,1,1\nC,1,1\n"), scale="counts")
    assert_array_equal(profiles(found)[0], [4, np.nan])


def test_an_odd_sample_that_is_named_like_the_others_is_a_sample():
    assert profiles(read(counts().assign(drug_4=np.arange(120)))).shape[1] == 7


def test_a_long_table_with_no_times_is_its_wide_twin():
    truth = simulate(0, courses=1)
    wide = truth.expression.filter(regex="_(0|60)_")
    sheet = pd.DataFrame({"sample": wide.columns, "condition": ["control"] * 3 + ["treated"] * 3})
    long = wide.reset_index().melt("gene", var_name="sample").merge(sheet)
    expected = grnfit.activity(truth.signed, wide, samples=sheet, scale="log2").regulators
    for inputs in ({"expression": long}, {"expression": long.drop(columns="condition"), "samples": sheet}):
        pd.testing.assert_frame_equal(
            grnfit.activity(truth.signed, scale="log2", **inputs).regulators, expected
        )


@pytest.mark.parametrize(
    "headings", [("gene", "name"), ("gene", "symbol", "description"), ("ENSEMBL", "SYMBOL")]
)
def test_a_symbol_beside_a_column_of_genes_is_the_common_name(headings):
    truth = simulate(0, courses=1)
    names = pd.DataFrame([("R1", "PHO4", "a factor")[: len(headings)]], columns=list(headings))
    assert grnfit.activity(truth.signed, names=names, **truth.inputs).common_names == {"R1": "PHO4"}
