"""`format-2/` has fits that an earlier grnfit saved, each beside the tables that it wrote."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import grnfit
from tests.dynamics.saved.test_saved_formats import assert_same_json


@pytest.mark.parametrize(
    "old", sorted(Path(__file__).with_name("format-2").iterdir()), ids=lambda old: old.name
)
def test_it_opens_whole_and_is_saved_the_same(old, tmp_path):
    document, again = gzip.decompress((old / "fit.json.gz").read_bytes()), tmp_path / "again"
    (tmp_path / "fit.json").write_bytes(document)
    grnfit.load(tmp_path).save(again, report=False)
    found, expected = json.loads((again / "fit.json").read_bytes())["fit"], json.loads(document)["fit"]
    if found.pop("regression", None):  # format 3 keeps its estimates there, and the tables below show them
        expected = {part: expected[part] for part in found}
        assert expected["uncertainty"].pop("standard_form") is None
    assert_same_json(found, expected)
    for table in old.glob("*.csv.gz"):
        saved = pd.read_csv(table)
        pd.testing.assert_frame_equal(
            pd.read_csv(again / table.stem)[saved.columns], saved, rtol=1e-4, atol=1e-4
        )


def test_an_analysis_still_counts_on_a_processor_that_rounds_otherwise(
    cold_shock, tmp_path, monkeypatch, caplog
):
    result = grnfit.fit(**cold_shock, starts=2, uncertainty=False)
    result.save(tmp_path, report=False)
    grnfit.analyze.starts(result, starts=2).save(tmp_path, report=False)
    exp = np.exp
    monkeypatch.setattr(np, "exp", lambda *given, **named: exp(*given, **named) * (1 + 4e-15))
    assert "random starts" in grnfit.write_report(tmp_path).read_text(encoding="utf-8")
    assert "earlier fit" not in caplog.text
