"""Graphs, workbooks, and the command."""

import re
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnfit
from grnfit import Parameter
from grnfit.dynamics.export.equations import Symbols
from tests.dynamics.export.problems import (
    GENES,
    NETWORK,
    RATES,
    TIMES,
    A,
    B,
    C,
    D,
    expression,
    pulsed,
    varied,
)
from tests.reading.workbook.sample import cells

QUICK = {"starts": 1, "uncertainty": False, "workers": 1}
WILD = ("control", TIMES, (), None)


@pytest.mark.parametrize("name", ["network.sif", "network.graphml"])
def test_our_readers_read_graphs_back(name, tmp_path):
    network = grnfit.read_network(grnfit.export(varied(), tmp_path / name))
    assert (set(network.genes), set(network.edges)) == (set(GENES), set(NETWORK.edges))


def test_sif_has_grnsights_form(tmp_path):
    *edges, alone, end = grnfit.export(varied(), tmp_path / "a.sif").read_bytes().decode().split("\n")
    rows = [(source, target, float(weight)) for source, weight, target in (e.split("\t") for e in edges)]
    assert rows == list(varied().edges.iloc[:, :3].itertuples(index=False, name=None))
    assert (alone, end) == ("alone", "")


def test_graphs_carry_intervals_and_verdicts(tmp_path):
    result = grnfit.fit(NETWORK, expression("log2-ratio", WILD), degradation=RATES, starts=1, workers=1)
    read = nx.read_graphml(grnfit.export(result, tmp_path / "a.graphml"))
    for graph in (read, result.to_networkx()):
        assert graph.is_directed() and tuple(graph) == GENES and graph.nodes[B]["degradation"] == RATES[B]
        for row in result.edges.to_dict("records"):
            data = graph.edges[row.pop("regulator"), row.pop("target")]
            assert row.items() <= data.items()
    assert (read.nodes[A]["name"], read.edges[A, B]["name"]) == (A, "=1+1 (pd) <script>")


def test_graphs_do_not_call_an_association(tmp_path, caplog):
    result = grnfit.fit(NETWORK, expression("log2-ratio", WILD), degradation=RATES, starts=1, workers=1)
    path = grnfit.export(result, tmp_path / "a.graphml")
    graph = nx.read_graphml(path)
    for *_, data in graph.edges(data=True):
        assert {"association", "association_confidence", "reason"} <= set(data)
        assert (data["verdict"], data["interaction"]) == ("undetermined", "pd")
    assert all(data["follows_data"] in (True, False) for _, data in graph.nodes(data=True))
    assert all(data["badly_fitted"] in (True, False) for _, data in graph.nodes(data=True))
    assert not re.search("activat|repress", path.read_text("utf-8"))
    grnfit.export(result, tmp_path / "a.sif")
    for name in ("a.graphml", "a.sif"):
        assert re.search(f"{name}: GRNsight draws .* neither for 8 of 8 edges", caplog.text)


@given(st.lists(st.text("a_-2é", min_size=1, max_size=3), min_size=1, max_size=8, unique=True))
def test_identifiers_are_valid_and_distinct(genes):
    symbols = Symbols(genes)
    found = [symbols("x", gene) for gene in genes]
    found += [symbols.parameter("weight", target, source) for target in genes for source in genes]
    assert len(set(found)) == len(found)
    assert all(re.fullmatch("[a-z][A-Za-z0-9_]*", symbol) for symbol in found)


@pytest.mark.parametrize(
    "options",
    [{}, {"kinetics": "michaelis-menten"}, {"parameters": [Parameter("production", fixed=True)]}],
)
def test_a_workbook_poses_the_problem_of_its_tables(options, tmp_path):
    data = expression("log2-ratio", WILD, ("again", TIMES, (), None), ("mutant", TIMES, (C,), None))
    tables = {"expression": data, "degradation": RATES} | options
    direct = grnfit.fit(NETWORK, objective="grnmap", **tables, **QUICK)
    standard = grnfit.fit(NETWORK, **tables, **QUICK)
    for path in (
        grnfit.export(NETWORK, tmp_path / "tables.xlsx", **tables),
        grnfit.export(standard, tmp_path / "fit.xlsx"),
    ):
        again = grnfit.fit(path, **QUICK)
        assert again.objective == pytest.approx(direct.objective, rel=1e-6)
        assert [one.name for one in again.problem.expression.conditions] == ["wt", "dyal034w-a"]


def test_a_workbook_of_a_default_fit_says_what_it_leaves_out(tmp_path, caplog):
    conditions = [one for one in pulsed().problem.expression.conditions if one.name != "no top"]
    conditions = [replace(one, times=one.times[-10:], values=one.values[:, -10:]) for one in conditions]
    data = replace(pulsed().problem.expression, conditions=tuple(conditions))
    tables = {"expression": data, "degradation": RATES}
    fitted = grnfit.export(grnfit.fit(NETWORK, **tables, **QUICK), tmp_path / "fit.xlsx")
    lost = "fit.xlsx cannot hold .* time 0 that ratios share; .* =mutant had settled .* targets of =1\\+1"
    assert re.search(lost, caplog.text)
    assert cells(fitted) == cells(grnfit.export(NETWORK, tmp_path / "tables.xlsx", **tables))
    assert "tables.xlsx cannot hold" not in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"given": (A, D)}, "a gene that has no equation"), ({"baseline": "wild-type"}, "a starting level")],
)
def test_a_workbook_refuses_what_would_change_the_meaning_of_the_data(options, cause, tmp_path):
    with pytest.raises(grnfit.InputError, match=cause):
        grnfit.export(pulsed(**options), tmp_path / "a.xlsx")


def test_the_papers_alpha_is_converted(fitted, tmp_path):
    again = grnfit.fit(grnfit.export(fitted, tmp_path / "a.xlsx"), **QUICK)
    assert again.objective * fitted.problem.scored.sum() == pytest.approx(fitted.objective, rel=1e-6)


def test_a_workbook_names_all_that_it_cannot_express(tmp_path):
    layouts = [("pushed", TIMES, (), (0, 5)), ("double", [5], (C, D), None), ("late", [np.inf], (B,), None)]
    settings = [Parameter("weight", C, A, fixed=True), Parameter("weight", D, C, lower=0, prior_mean=1)]
    with pytest.raises(grnfit.InputError) as refusal:
        data = expression("log2", *layouts)
        grnfit.export(NETWORK, tmp_path / "a.xlsx", expression=data, kinetics="hill", parameters=settings)
    causes = [
        *("hill kinetics", "scale log2.", "steady states, as in late", "stimulus, as in pushed"),
        *("strain, as in double", "different times", "--degradation", f"free ones: weight {A} -> {C}."),
        *(f"bound: weight {C} -> {D}.", "prior mean"),
    ]
    assert all(cause in fault for cause, fault in zip(causes, refusal.value.faults, strict=True))
    assert not list(tmp_path.iterdir())


def test_the_command_keeps_inputs_and_earlier_files(command, cold_shock, tmp_path):
    folder, book = tmp_path / "result", tmp_path / "book.xlsx"
    network = shutil.copy(cold_shock["network"], tmp_path / "edges.sif")
    grnfit.fit(**cold_shock | {"network": network}, forward=True).save(folder, report=False)
    assert command("export", "--example", "cold-shock", "-o", book).exit_code == 0
    assert command("export", folder, "-o", book, "--overwrite").exit_code == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for cause, arguments in {
        "Add --overwrite": (folder, "-o", book),
        "replace the input": (folder, "-o", network, "--overwrite"),
        "holds a fit": (folder, "-o", folder, "--format", "petab", "--overwrite"),
        "Add --format": (folder, "-o", tmp_path / "out"),
        "needs a fit": ("--example", "cold-shock", "-o", tmp_path / "out.sif"),
        "leave out: trust": ("--example", "cold-shock", "--trust", "CIN5", "-o", tmp_path / "out.xlsx"),
        "leave out: condition": (folder, "-o", tmp_path / "out.sif", "--condition", "wt"),
    }.items():
        outcome = command("export", *arguments)
        assert (outcome.exit_code, cause in outcome.output) == (2, True), outcome.output
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
