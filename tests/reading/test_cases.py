"""Files as the field's tools write them. Each must mean what its plain twin does, or get a question."""

import json
from pathlib import Path

import numpy as np
import pytest

import grnfit
from grnfit.errors import InputError
from grnfit.reading.study import read_study

CASES = sorted(path.parent for path in (Path(__file__).parent / "cases").glob("*/case.json"))


def arguments(words):
    options = {}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        options.setdefault(flag.removeprefix("--"), []).append(value)
    return {name: values if values[1:] else values[0] for name, values in options.items()}


def outcome(command, words):
    """What the command makes of its input, whatever the genes and conditions are called."""
    if command == "fit":
        return meaning(read_study(**arguments(words), regulators="mrna"))
    if command == "sem fit":
        return grnfit.sem.fit(**arguments(words)).parameters.estimate.round(5).tolist()
    found = grnfit.activity(**arguments(words))
    return len(found.edges), sorted(found.activities.score.fillna(0).round(4))


def meaning(found):
    """All that a fit sees, with genes known by their place in the network."""
    place = {gene: index for index, gene in enumerate(found.network.genes)}
    edges = [(place[regulator], place[target]) for regulator, target in found.network.edges]
    bounds = {(place.get(one.regulator), place[one.gene], one.lower, one.upper) for one in found.parameters}
    samples = sorted(
        sorted(
            zip(series.times.tolist(), np.nan_to_num(series.values.T, nan=-99).round(5).tolist(), strict=True)
        )
        for series in found.expression.conditions
    )
    return edges, bounds, samples, found.expression.scale


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, monkeypatch):
    case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    if any(folder.glob("*.h5ad")):
        pytest.importorskip("anndata")
    monkeypatch.chdir(folder)
    try:
        found = outcome(case.get("command", "fit"), case["args"])
    except InputError as error:
        if case["want"] == "same":
            raise
        question = str(error).casefold()
    else:
        assert case["want"] != "ask"
        assert found == outcome(case.get("command", "fit"), case["clean"])
        return
    assert any(name.casefold() in question for name in case["names"])
