import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.inference.joint import LCurve


def test_the_corner_of_a_hyperbola_is_its_vertex_whatever_the_units():
    alpha = np.geomspace(100, 0.01, 17)
    assert LCurve(alpha, 5 + 0.01 * np.sqrt(alpha), 300 / np.sqrt(alpha), np.zeros((17, 0))).corner == 8


def test_the_l_curve_trades_error_for_penalty_and_the_fit_is_at_its_corner(cold_shock, tmp_path):
    result = grnfit.fit(**cold_shock, objective="paper", alpha="lcurve", starts=2, uncertainty=False)
    curve = result.l_curve.set_index("alpha")
    assert (np.diff(curve.lse) < 0).all()
    assert (np.diff(curve.penalty) > 0).all()
    assert 84 * curve.lse[0.01] + 0.01 * curve.penalty[0.01] == pytest.approx(8.50861, abs=1e-4)
    assert curve.corner[result.alpha]
    result.save(tmp_path)
    assert "L-curve</h2>" in (tmp_path / "report.html").read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(grnfit.load(tmp_path).l_curve, result.l_curve)
