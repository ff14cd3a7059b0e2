"""Designs that a sample sheet states. Expected values are the simulations' truth."""

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.reading.expression import read_expression
from grnfit.reading.expression.sheet import sample_template

TIMES = [0, 10, 30]


def sheet_of(conditions=("a",), times=TIMES, replicates=2, **columns):
    rows = [(c, t, r) for c in conditions for t in times for r in range(replicates)]
    sheet = pd.DataFrame(rows, columns=["condition", "time", "replicate"])
    return sheet.assign(sample=[f"s{row}" for row in sheet.index], **columns)


def table_of(sheet, values):
    genes = pd.Index([f"G{row}" for row in range(len(values))], name="gene")
    return pd.DataFrame(np.asarray(values, dtype=float), genes, sheet["sample"].tolist())


def read(sheet, values, scale="log2", **options):
    return read_expression(table_of(sheet, values), samples=sheet, scale=scale, **options)


def noise(sheet, genes=3):
    return np.random.default_rng(0).normal(size=(genes, len(sheet)))


def test_a_column_that_tells_replicates_apart_is_a_question(faults):
    sheet = sheet_of(salt=lambda s: s.replicate * 10, title=lambda s: "lib" + s.index.astype(str))
    message = faults(read, sheet, noise(sheet))
    assert "'salt'" in message
    assert "'title'" not in message
    assert len(read(sheet, noise(sheet), column=["condition=salt"]).conditions) == 2
    assert len(read(sheet, noise(sheet), column=["ignore=salt"]).conditions) == 1


@pytest.mark.parametrize("scale", ["log2", "linear"])
def test_unbalanced_batches_are_told_from_the_response(scale):
    sheet = sheet_of(replicates=3, batch=list("xxyxyyyyy"))
    logs = np.array([sheet.time / 10 + 5 * (sheet.batch == "y")])
    [series] = read(sheet, logs if scale == "log2" else 2**logs, scale).conditions
    found = series.values[0] if scale == "log2" else np.log2(series.values[0])
    np.testing.assert_allclose(found - found[0], sheet.time / 10, atol=1e-9)


def test_confounded_batches_are_refused(faults):
    sheet = sheet_of(batch=list("xxxxyy"))
    assert "confounded" in faults(read, sheet, noise(sheet))


@pytest.mark.parametrize(
    "sheet",
    [
        sheet_of(donor=list("xyxyxy")),
        sheet_of(replicates=3, batch=list("xxyxyzyzz")),
        sheet_of(["a", "mock"], control=["mock"] * 6 + [""] * 6),
    ],
)
def test_the_scatter_that_is_left_matches_the_error_of_a_change(sheet):
    [series] = read(sheet, noise(sheet, 20_000)).conditions
    summary = series.replicates
    claimed = summary.scatter.sum() / (summary.count - 1).sum() * 2 / summary.count[0, 0]
    assert np.var(summary.mean[:, -1] - summary.mean[:, 0]) == pytest.approx(claimed, rel=0.05)


def test_a_control_is_subtracted_and_lends_its_time_0(faults):
    sheet = sheet_of(["drug", "mock"], control=["mock"] * 6 + [""] * 6).iloc[2:]
    values = [7 + sheet.time / 10 + 2 * (sheet.condition == "drug")]
    [series] = read(sheet, values).conditions
    np.testing.assert_allclose(series.replicates.mean, [[7, 9, 9]])
    assert "runs only from 0 to 10" in faults(read, sheet.iloc[:-2], np.array(values)[:, :-2])
    assert "not a condition" in faults(read, sheet.replace({"control": {"mock": "mocc"}}), values)


def test_arms_share_a_time_0_and_earlier_samples_join_it():
    sheet = pd.concat([sheet_of(["rest"], [-20, 0], 1), sheet_of(["low", "high"], [10, 30], 1)])
    sheet["sample"] = list("abcdef")
    data = read(sheet, noise(sheet))
    assert [(one.name, one.times.tolist()) for one in data.conditions] == [
        (name, [0, 0, 10, 30]) for name in ("low", "high")
    ]
    assert data.borrowed_starts == (False, True)


def test_the_unit_of_time_is_stated_or_converted(faults):
    sheet = sheet_of(stimulus="heat 0:30")
    assert read(sheet, noise(sheet), time_unit="min").time_unit == "minutes"
    [series] = read(sheet.rename(columns={"time": "minutes"}), noise(sheet), time_unit="h").conditions
    assert (series.times.max(), series.stimulus) == (0.5, (0, 0.5))
    assert "--time-unit" in faults(read, sheet, noise(sheet), time_unit="moons")


def test_check_questions_probable_mistakes():
    sheet = sheet_of(["wt", "ko"], deleted=[""] * 6 + ["G0"] * 6)
    table, network = table_of(sheet, 0.05 * noise(sheet)), grnfit.Network.from_edges([("G0", "G1")])

    def questions(table, rate, scale):
        rates = {"G0": rate, "G1": rate}
        return " ".join(grnfit.check(network, table, samples=sheet, degradation=rates, scale=scale).questions)

    assert not questions(table, 0.05, "log2-ratio")
    assert "ratios to time 0" in questions(table - 2, 0.05, "log2-ratio")
    assert all("same unit" in questions(table, rate, "log2-ratio") for rate in (0.05 * 60, 0.05 / 60))
    assert "really deleted" in questions(table + 8, 0.05, "log2")


def test_loops_refuse_a_forced_target(faults):
    sheet = sheet_of(knockdown="G1")
    message = faults(grnfit.loops.fit, "G0 G1 G2", table_of(sheet, noise(sheet)), samples=sheet, scale="log2")
    assert "G1 knocked down" in message


def test_files_of_one_sample_each(write, faults):
    star = "".join(f"N_{kind}\t9\t9\t9\n" for kind in ("unmapped", "multimapping", "noFeature", "ambiguous"))
    star += "G\t{}\t1\t{}\n"
    files = [write(star.format(n + 1, n), f"wt_{n}min.ReadsPerGene.out.tab") for n in (0, 30)]
    assert "strand" in faults(read_expression, files)
    [series] = read_expression(files, layer="reverse", samples=sample_template(files, "reverse")).conditions
    assert series.values.tolist() == [[0, 30]]
    files = [write(f"G\t{n}\nH\t2\n__no_feature\t7\n", f"wt_{n}min.txt") for n in (5, 30)]
    assert "HTSeq" in faults(read_expression, files)
    assert read_expression(files, samples=sample_template(files)).genes == ("G", "H")


def test_the_template_shows_both_channels(write):
    path = write(
        "!Series_title\tx\n!Sample_source_name_ch1\tpool\tpool\n"
        "!Sample_characteristics_ch1\ttime: 0 h\ttime: 0 h\n"
        "!Sample_source_name_ch2\theat\theat\n!Sample_characteristics_ch2\ttime: 1 h\ttime: 2 h\n"
        "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\np\t1\t2\n!series_matrix_table_end\n"
    )
    sheet = sample_template(path)
    assert sheet["time"].tolist() == ["1 hours", "2 hours"]
    assert all(part in sheet["description"][0] for part in ("source: pool", "source (channel 2): heat"))


def test_single_cells_are_pooled_and_log1p_is_not_taken_on_trust(faults):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"well": np.repeat(["a", "b"], 60), "time": np.repeat([0, 5], 60)}).rename(index=str)
    counts = np.tile([[0.0, 1], [4, 1]], (60, 1))
    cells = anndata.AnnData(counts, obs, pd.DataFrame(index=["G", "H"]), uns={"log1p": {}})
    assert "single cells" in faults(read_expression, cells, scale="counts")
    pooled = read_expression(cells, scale="counts", column={"sample": "well"})
    assert pooled.conditions[0].values.tolist() == [[120, 120], [60, 60]]
    cells.X = np.log1p(counts)
    pooled = read_expression(cells, scale="log2", column={"sample": "well"})
    np.testing.assert_allclose(pooled.conditions[0].values[:, 0], np.log2([3, 2]))
    assert "log1p" in faults(read_expression, cells, scale="counts", column={"sample": "well"})
    cells.X = cells.X - 1
    assert "z-scores" in faults(read_expression, cells, scale="log2", column={"sample": "well"})
