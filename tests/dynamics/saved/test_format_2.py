"""`format-2/` has fits that an earlier grnfit saved, each beside the tables that it wrote."""

import gzip
import json
from pathlib import Path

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
    assert_same_json(json.loads((again / "fit.json").read_bytes())["fit"], json.loads(document)["fit"])
    for table in old.glob("*.csv.gz"):
        pd.testing.assert_frame_equal(
            pd.read_csv(again / table.stem), pd.read_csv(table), rtol=1e-4, atol=1e-4
        )
