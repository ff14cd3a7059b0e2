"""Write the folders in `format-1/`, from simulated data. Only grnfit 0.1.0 (commit 55e523d) can do so.

With that version installed, in the repository's root: python -m tests.dynamics.saved.make_format_1 [NAME ...]
"""

import gzip
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.special import expit

import grnfit
from grnfit import Condition, Expression, Network, Parameter
from tests.reading.workbook import sample

# A loop of three and two leaves, listed neither by name nor as 0.1.0 solved them.
GENES = ("out", "Zed", "Bet", "mid", "Alp")
WEIGHTS = {
    ("mid", "out"): -1.5,
    ("Zed", "mid"): 2.0,
    ("Alp", "Zed"): -1.8,
    ("Zed", "Bet"): 1.4,
    ("mid", "Alp"): 1.2,
    ("Alp", "out"): 0.9,
    ("Bet", "Bet"): -0.6,
}
NETWORK = Network(GENES, tuple(WEIGHTS))
MATRIX = np.array([[WEIGHTS.get((regulator, gene), 0.0) for regulator in GENES] for gene in GENES])
DECAY = np.array([0.1, 0.06, 0.15, 0.08, 0.12])
RATES = dict(zip(GENES, DECAY, strict=True))
CEILING, UNITS = np.array([4.0, 5.0, 1.2, 1.0, 3.5]), np.array([300.0, 40, 900, 120, 60])
TIMES = (0.0, 5.0, 12.0, 25.0, 50.0)
SIGNS = pd.DataFrame({"regulator": ["Zed", "mid"], "target": ["mid", "out"], "sign": ["+", "-"]})


def series(name, scale, times=TIMES, deleted=(), start=1.0, stimulus=None, baseline="own"):
    present, push = ~np.isin(GENES, deleted), np.array([0, 0, 2.0, 0, 0])

    def rate(time, level):
        pushed = bool(stimulus) and stimulus[0] < time <= stimulus[1]
        return DECAY * (present * CEILING * expit(MATRIX @ (level - 1) + pushed * push) - level)

    finite = np.minimum(times, 1000)
    levels = solve_ivp(rate, (0, finite[-1]), present * start, "LSODA", finite, rtol=1e-8, atol=1e-12).y
    logs = np.log2(np.where(present[:, None], levels, 1.0)).repeat(2, axis=1)
    logs += 0.1 * np.random.default_rng(list(name.encode())).normal(size=logs.shape)
    if np.isfinite(times[0]):
        logs[0, -1] = np.nan
    linear = UNITS[:, None] * 2**logs * present[:, None]
    values = {
        "log2-ratio": logs,
        "log2": logs + np.log2(UNITS)[:, None],
        "linear": linear.round(2),
        "counts": linear.round(),
    }[scale]
    return Condition(name, np.repeat(times, 2), values.round(4), deleted, stimulus, baseline)


def strains(scale, times=TIMES, **mutant):
    """The wild type sorts after the mutant, so that the conditions too are out of name order."""
    both = series("wt", scale, times), series("dZed", scale, times, ("Zed",), **mutant)
    return Expression(GENES, both, scale)


def stimulated(scale):
    both = series("salt", scale, stimulus=(0, 12)), series("heat", scale, start=0.5, stimulus=(3, 20))
    return Expression(GENES, both, scale)


def steady_states(scale):
    """Each gene is its regulators' weighted sum, plus a disturbance of its own."""
    random, conditions = np.random.default_rng(0), []
    for name, deleted, count in (("wt", (), 12), ("dmid", ("mid",), 4)):
        present = ~np.isin(GENES, deleted)[:, None]
        inputs = present * (8 + random.normal(size=(len(GENES), count)))
        values = np.linalg.solve(np.eye(len(GENES)) - 0.2 * MATRIX * present, inputs).round(4)
        conditions.append(Condition(name, np.full(count, np.inf), values, deleted))
    return Expression(GENES, tuple(conditions), scale)


def fit(expression, **options):
    return grnfit.fit(NETWORK, expression, **{"starts": 4, "workers": 1} | options)


def workbook(**options):
    sheets = sample.SHEETS | {"optimization_parameters": sample.with_options(**options)}
    with tempfile.TemporaryDirectory() as folder:
        return grnfit.fit(sample.save(sheets, Path(folder, "sample.xlsx")), workers=1)


def with_steady_state(data):
    settled = series("settled", data.scale, (np.inf,), ("mid",))
    return replace(data, conditions=(*data.conditions, settled))


FITS = {
    "joint-ratios-signs": lambda: fit(strains("log2-ratio", TIMES[1:], baseline="wild-type"), signs=SIGNS),
    "joint-counts-given": lambda: fit(
        strains("counts", np.arange(13) * 4.0), given=["Zed", "Alp"], degradation=RATES
    ),
    "hill-ratios-given": lambda: fit(
        strains("log2-ratio", TIMES[1:]), kinetics="hill", exponent=3, given="mid", degradation=RATES
    ),
    "hill-or-paper-absolute": lambda: fit(
        strains("log2"), kinetics="hill-or", objective="paper", loss="absolute", uncertainty=False, starts=12
    ),
    "michaelis-menten-grnmap-lcurve": lambda: fit(
        strains("log2-ratio"),
        kinetics="michaelis-menten",
        objective="grnmap",
        alpha="lcurve",
        degradation=RATES,
    ),
    "searched-stimulus": lambda: fit(stimulated("log2"), degradation=RATES),
    "linear-named-stimulus-given": lambda: fit(
        strains("linear"), kinetics="linear", stimulus=(3, 20), stimulated=["mid", "Bet", "out"], given="Alp"
    ),
    "hierarchical-compare": lambda: fit(
        with_steady_state(strains("linear")), method="hierarchical", compare=True, degradation=RATES
    ),
    "profiling": lambda: fit(strains("log2"), method="profiling", degradation=RATES),
    "ridge-steady-states": lambda: fit(steady_states("log2"), method="ridge", signs=SIGNS, starts=None),
    "ridge-time-courses": lambda: fit(strains("linear"), method="ridge", intercept=False, alpha="lcurve"),
    "forward": lambda: fit(
        strains("log2-ratio"),
        forward=True,
        starts=None,
        degradation=RATES,
        parameters=[
            *(Parameter("weight", gene, source, value=weight) for (source, gene), weight in WEIGHTS.items()),
            Parameter("production", "mid", value=0.3, fixed=True),
            Parameter("threshold", "out", value=0.4, prior_mean=0.2, lower=-1, upper=2),
        ],
    ),
    "workbook": lambda: workbook(species="Saccharomyces cerevisiae", taxon_id=559292, TolFun=1e-6),
}


def given_curves(result):
    """The splines that 0.1.0 used for its given regulators, which its `fit.json` left out."""
    return [
        {
            "gene": given.gene,
            "condition": given.condition,
            "breaks": given.breaks.tolist(),
            "coefficients": (given.to_coefficients @ given.mean).tolist(),
            "log2": result.problem.system.curves.log2,
            "gain": given.gain,
            "offset": given.offset,
        }
        for given in result.problem.system.inputs
    ]


def write(name):
    result, folder = FITS[name](), Path(__file__).with_name("format-1") / name
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch, "result")
        result.save(written, report=False)
        assert json.loads((written / "fit.json").read_bytes())["format_version"] == 1, "This needs 0.1.0."
        if curves := given_curves(result):
            (written / "curves.json").write_text(json.dumps(curves))
        folder.mkdir(parents=True, exist_ok=True)
        for path in (*written.glob("*.json"), *written.glob("*.csv")):
            (folder / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    print(name, "with" if result.uncertainty else "without", "intervals;", len(result.minima), "minima")


if __name__ == "__main__":
    for name in sys.argv[1:] or FITS:
        write(name)
