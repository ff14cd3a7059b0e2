"""`saved/` has a fit to simulated data in each format that was ever written. Never write one again."""

import json
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import grnfit
from grnfit.io.archive import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_saved_fit_opens_whole(version, tmp_path):
    folder = Path(__file__).with_name("saved") / f"format-{version}"
    result, saved = grnfit.load(folder), json.loads((folder / "fit.json").read_bytes())
    numbers = pd.read_csv(folder / "parameters.csv")[["estimate", "lower", "upper", "delta_se"]]
    assert_frame_equal(result.parameters[numbers.columns], numbers)
    assert result.lse == pytest.approx(saved["lse"], rel=1e-5)  # solved anew from the saved data and model
    result.save(tmp_path)
    if version == FORMAT_VERSION:
        assert json.loads((tmp_path / "fit.json").read_bytes())["fit"] == saved["fit"]
