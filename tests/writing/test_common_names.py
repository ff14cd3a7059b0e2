"""Genes go by their common names wherever people read them, and keep their identifiers for scripts."""

import pandas as pd

import grnfit
from benchmarks.simulated_activities import simulate
from grnfit.writing.common_names import CommonNames


def test_only_whole_identifiers_are_replaced():
    names = CommonNames({"YER040W": "GLN3", "b0683": "fur", "12": "TWELVE", "ENSG1.2": "A"})
    text = "YER040W -> YER040W-A; b0683+ENSG1.2 at 12 hours, xb0683, and b0683."
    assert names.in_text(text) == "GLN3 -> YER040W-A; fur+A at 12 hours, xb0683, and fur."
    assert names.in_text("12") == "TWELVE"


def test_from_activity_to_a_knockout(command, tmp_path):
    truth = simulate(0, courses=1)
    names = pd.DataFrame(
        {"systematic": ["R1", "R2", "R3", "g1", "g2"], "standard": ["ccpA", "lexA", "", "x", "x"]}
    )
    found = grnfit.activity(truth.signed, names=names, **truth.inputs)
    found.save(tmp_path / "activity", report=False)
    assert "ccpA" in found.summary and "R1" not in found.summary
    printed = command("fit", tmp_path / "activity", "-o", tmp_path / "fit").stdout
    assert "ccpA" in printed and "R1" not in printed and len(printed.split()) <= 130

    fit = grnfit.load(tmp_path / "fit")
    edges = fit.edges.set_index(["regulator", "target"])
    assert edges.loc["R1", "g1"][["regulator_name", "target_name"]].tolist() == [
        "ccpA",
        "g1",
    ]  # x is ambiguous
    labels = {
        text.get_text() for text in fit.plot_activities("ccpA").findobj(lambda one: hasattr(one, "get_text"))
    }
    assert "ccpA" in labels and "R1" not in labels
    assert "activity of R1" not in (tmp_path / "fit" / "report.html").read_text(encoding="utf-8")
    said = command("simulate", tmp_path / "fit", "--knockout", "ccpA", "-o", tmp_path / "ko.csv").stdout
    assert said.startswith("Without ccpA") and "R1" in set(pd.read_csv(tmp_path / "ko.csv").knockout)


def test_no_flag_is_listed_with_a_type(command):
    for words in ([], ["fit"], ["loops", "scan"], ["analyze"]):
        assert "<bool>" not in command(*words, "--help").stdout
