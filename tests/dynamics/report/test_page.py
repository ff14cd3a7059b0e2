"""What a report says, and the files around it."""

from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import grnfit
from grnfit.dynamics.figures import stripes_of
from grnfit.dynamics.report.methods import fit_methods
from grnfit.writing.records import Record, read_record, write_record


def text_of(folder):
    return unescape((folder / "report.html").read_text(encoding="utf-8"))


def test_stripes_are_mean_changes_and_grey_where_not_significant(fitted):
    stripes = stripes_of(fitted).values
    assert stripes[0] == pytest.approx(1.5 * (1 - np.exp(-np.array([1, 2, 4, 8]))))
    assert np.isnan(stripes[3]).all()


def test_stripes_of_levels_are_against_the_first_time_and_untested_without_replicates():
    genes, levels = ("A", "B"), np.array([[10.0, 20, 40], [8, 8, 2]])
    expression = grnfit.Expression(
        genes, (grnfit.Condition("wt", np.array([5.0, 10, 20]), levels),), "linear"
    )
    stripes = stripes_of(grnfit.fit(grnfit.Network(genes, (genes,)), expression, starts=1, uncertainty=False))
    assert stripes.values == pytest.approx(np.array([[1, 2], [0, -2]]))
    assert "from time 5, at 10, 20" in stripes.caption and "no replicates" in stripes.caption


@pytest.mark.parametrize(
    ("options", "words", "authors"),
    [
        ({"starts": 2}, "fitted jointly, from 2 starts", ["Dahlquist"]),
        ({"method": "hierarchical", "kinetics": "linear"}, "level by level", ["Zhang,"]),
        ({"method": "profiling", "starts": 2, "knots": 6}, "Generalised profiling", ["Dahlquist", "Cao"]),
        ({"kinetics": "hill", "exponent": 3, "starts": 2}, "(exponent 3) in an AND gate", ["Cao"]),
        ({"forward": True}, "No parameter was estimated", ["Dahlquist"]),
    ],
)
def test_methods_follow_the_fit(awkward, tmp_path, options, words, authors):
    result = grnfit.fit(*awkward, uncertainty=False, **options)
    result.save(tmp_path)
    assert words in text_of(tmp_path) and "No intervals were computed" in text_of(tmp_path)
    assert [paper.split()[0] for paper in fit_methods(result).references] == authors


def test_a_given_sign_is_no_finding(awkward, tmp_path):
    regulator, target = awkward[0].edges[0]
    sign = grnfit.Parameter("weight", gene=target, regulator=regulator, lower=0)
    grnfit.fit(*awkward, parameters=[sign], starts=2).save(tmp_path)
    text = text_of(tmp_path)
    assert "of 1 edge was given, and is no finding" in text and "The sign of 1 edge was given." in text
    assert f"{regulator} activates {target}" not in text


def test_an_unconverged_fit_shows_no_intervals(fitted, tmp_path):
    replace(fitted, minima=(replace(fitted.minima[0], converged=False),)).save(tmp_path)
    text = text_of(tmp_path)
    assert "did not converge" in text and '"lower":' not in text
    assert '"names":["regulator","target","weight"]' in text


def test_rebuilding_adds_analyses_of_this_fit_only(fitted, awkward, command, tmp_path):
    fitted.save(tmp_path, report=False)
    assert not (tmp_path / "report.html").exists()
    analysis = grnfit.analyze.sensitivity(fitted)
    analysis.save(tmp_path, report=False)
    assert command("report", tmp_path, "--figures", "pdf").exit_code == 0
    assert f"<h2>{analysis.title}</h2>" in text_of(tmp_path)
    for name in ("network", "weights", "curves", "sensitivity"):
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")

    grnfit.fit(*awkward, alpha=5, starts=1, uncertainty=False).save(tmp_path, overwrite=True, report=False)
    assert not list(tmp_path.glob("*.pdf")) and not (tmp_path / "report.html").exists()
    grnfit.write_report(tmp_path)
    assert f"<h2>{analysis.title}</h2>" not in text_of(tmp_path)
    assert "sensitivity is left out. It is of an earlier fit." in text_of(tmp_path)


def test_refusals_name_the_cause_and_lose_nothing(fitted, command, tmp_path):
    refused = command("report", tmp_path)
    assert refused.exit_code == 2 and "holds no result" in refused.stderr
    fitted.save(tmp_path, report=False)
    refused = command("report", tmp_path, "--figures", "gif")
    assert refused.exit_code == 2 and "svg, pdf or png" in refused.stderr
    (tmp_path / "report.html").write_text("mine")
    refused = command("report", tmp_path)
    assert refused.exit_code == 2 and "did not write: report.html" in refused.stderr
    assert text_of(tmp_path) == "mine"


def test_findings_come_back_as_they_were_written(tmp_path):
    table = pd.DataFrame({"gene": ["NA", "007", "=A", ""], "p": [0.1, np.nan, np.inf, 1 / 3], "kept": True})
    write_record(Record("kind", "Title", "Words.", {"genes": table}, {"p": np.inf, "x": "A"}, "7"), tmp_path)
    found = read_record(tmp_path)
    pd.testing.assert_frame_equal(found.tables["genes"], table)
    assert (found.facts, found.of_fit) == ({"p": np.inf, "x": "A"}, "7")


def test_notebooks_get_escaped_html_and_pictures(fitted):
    for shown in (fitted._repr_html_(), grnfit.analyze.next_experiment(fitted)._repr_html_()):
        assert "&lt;script&gt;" in shown and "<script" not in shown and shown.count("<img") == 1
    figure = fitted.plot_weights()
    assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
