"""One verdict from every check, and one meaning of noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.dynamics.analyze.questions.random_networks import _verdict
from grnfit.dynamics.report.checks import all_checks, verdict
from grnfit.dynamics.report.opening import opening
from grnfit.dynamics.report.page import fit_page
from grnfit.dynamics.result import KINDS


@pytest.fixture(scope="module")
def sound(fitted):
    adequacy = replace(fitted.adequacy, p_wiring=0.001, p_lack_of_fit=0.5, lack_of_fit=1.0, explained=0.9)
    return replace(fitted, adequacy=adequacy, calls=replace(fitted.calls, badly_fitted=np.zeros(4, bool)))


def analysis(kind, facts=None, **tables):
    return KINDS[kind](
        kind, "Words.", {name: pd.DataFrame(rows) for name, rows in tables.items()}, facts or {}
    )


def validated(*errors):
    rows = {"by": ["time", "strain"], "error": errors, "error_without_edges": 1.0, "folds": 3}
    return analysis("cross-validation", overall=rows | {"folds_won": [3 * (error < 1) for error in errors]})


def ranked(p, count):
    return analysis("random-networks", {"p": p}, networks={"shared_edges": [3, *[1] * count]})


@pytest.mark.parametrize(
    ("adequacy", "analyses", "start", "reason"),
    [
        ({}, [], "This fit can be trusted", "shuffled wiring"),
        ({"p_wiring": 0.05}, [validated(0.5, 0.8)], "This fit can be trusted", "cross-validation"),
        ({"p_wiring": 0.2}, [validated(0.5, 0.8)], "Do not rely", "not tell it from shuffled wiring"),
        ({"p_wiring": np.nan}, [], "Treat", "cannot be tested"),
        ({"p_wiring": np.nan}, [ranked(0.01, 99)], "This fit can be trusted", "random networks"),
        ({"p_wiring": np.nan}, [ranked(0.2, 4)], "Treat", "cannot be tested"),
        ({"p_lack_of_fit": 0.001, "lack_of_fit": 5.0}, [], "This fit can be trusted", "fit to the data"),
        # Of a variation of 100, the misses are 60. Noise is 6 of those in one fit, and 30 in the other.
        ({"p_lack_of_fit": 0.001, "lack_of_fit": 10.0, "explained": 0.4}, [], "Treat", "reproducible"),
        ({"p_lack_of_fit": 0.001, "lack_of_fit": 2.0, "explained": 0.4}, [], "This fit can", "to the data"),
        ({"p_lack_of_fit": 0.001}, [validated(1.2, 2.5)], "Do not rely", "strain 2.5 times worse"),
        ({}, [validated(0.5, 1.02)], "Treat", "strain no better"),
        ({}, [validated(0.5, np.nan)], "Treat", "does not reliably predict"),
        ({}, [validated(0.5, 0.8), ranked(0.4, 99)], "Do not rely", "random networks"),
        ({}, [analysis("edge-deletion", {"needed": 0})], "Treat", "can be deleted"),
        (
            {},
            [
                analysis(
                    "candidates",
                    {"best": "B", "strong": 6},
                    ranking={"network": ["B", "fitted network"], "behind": [0, 9]},
                )
            ],
            "Treat",
            "network B",
        ),
    ],
)
def test_the_worst_check_decides(sound, adequacy, analyses, start, reason):
    result = replace(sound, adequacy=replace(sound.adequacy, **adequacy))
    page = opening(result, result.edges, analyses)
    said = verdict(result, all_checks(result, analyses))
    assert said.startswith(start) and reason in said
    assert page.checks[0].passed is {"This": True, "Trea": None, "Do n": False}[start[:4]]
    assert start.startswith("This") or reason.removeprefix("not tell it") in page.checks[0].text
    assert bool(page.warnings) == (start == "Do not rely")
    assert analyses or said in repr(result)


@pytest.mark.parametrize(("shuffled", "random"), [(0.2, 0.01), (0.01, 0.4), (0.2, 0.4), (0.01, 0.01)])
def test_two_tests_of_the_wiring_give_one_statement(sound, shuffled, random):
    result = replace(sound, adequacy=replace(sound.adequacy, p_wiring=shuffled))
    found = replace(ranked(random, 99), summary=f"0 of 99 (p = 0.01). {_verdict(random, 99, 0)}")
    page = opening(result, result.edges, [found])
    (line,) = (check for check in page.checks if "wiring" in check.text or "random" in check.text)
    assert line.passed == (max(shuffled, random) <= 0.05)
    assert "This test" not in " ".join(page.cards["The checks in full"])


def test_saved_analyses_reach_the_opening(fitted, tmp_path):
    fitted.save(tmp_path, report=False)
    for ask in (grnfit.analyze.cross_validation, grnfit.analyze.starts, grnfit.analyze.recovery):
        ask(fitted, starts=2).save(tmp_path, report=False)
    grnfit.analyze.profile(fitted).save(tmp_path, report=False)
    top = grnfit.write_report(tmp_path).read_text(encoding="utf-8").split("<section")[0]
    for name in ("cross-validation", "random starts", "recovery", "profile likelihood"):
        assert f" ({name}). " in top
    assert "has not been checked" not in top


def test_the_title_names_a_lone_file_and_no_lone_condition(fitted):
    title = opening(replace(fitted, checksums=(("heat.xlsx", "0"),)), fitted.edges).title
    assert title == "heat.xlsx: 4 genes and 3 edges"


def tables_of(result):
    sections = fit_page(result, {}, [], []).sections
    return {table.title: table.frame for section in sections for table in section.tables}


def test_noise_is_the_standard_deviation_between_replicates_everywhere(fitted):
    expected = np.std(0.05 * np.array([-1.5, -0.5, 0.5, 1.5]), ddof=1)
    assert tables_of(fitted)["Genes"].noise.to_numpy() == pytest.approx(expected)
    sentence = f"between replicates, is {expected:.2g} in log2 units"
    assert sentence in fitted.diagnostics and sentence in fitted._repr_html_()


def test_the_edges_on_the_page_hold_the_folders_values(unanchored):
    unlikely = replace(unanchored.uncertainty, sign_confidence=unanchored.uncertainty.sign_confidence * 0.3)
    calls = replace(unanchored.calls, confidence=np.array([0.2, 0.5, 0.7]))
    result = replace(unanchored, calls=calls, uncertainty=unlikely)
    pd.testing.assert_frame_equal(tables_of(result)["Edges"].sort_index(), result.edges)
