"""The saved form of a fit with activities, beside the parts that every fit has."""

from dataclasses import fields

import numpy as np

from grnfit.expression import Expression
from grnfit.inference.latent.fit import ActivityCurves, LatentFit, TypicalRate
from grnfit.inference.latent.knots import Knots
from grnfit.inference.latent.problem import LogObservation
from grnfit.model.deletion import Deletion
from grnfit.network import Network
from grnfit.writing.encoding import Json, Lookup, floats, plain_float, plain_floats

_NUMBERS = {"p_wiring": float, "explained": float, "genome": int, "prior_targets": int, "iterations": int}
_CURVES, _BY_GENE = [field.name for field in fields(ActivityCurves)], ("rest", "curve_variance")


def write_latent(fit: LatentFit) -> Json:
    knots = zip(fit.expression.conditions, fit.knots.times_of, strict=True)
    regulator, target = zip(*fit.network.edges, strict=True)
    return {
        "converged": bool(fit.converged),
        "deletion": fit.knots.deletion,
        "offset": fit.observation.pseudocount,
        "typical": {
            "log_rate": fit.typical.log_rate,
            "variance": fit.typical.variance,
            "source": fit.typical.source,
        },
        "knots": {series.name: plain_floats(times) for series, times in knots},
        "regulators": {"regulator": fit.acting, "latent": [one in fit.latent for one in fit.acting]}
        | {name: plain_floats(getattr(fit.curves, name)) for name in _CURVES},
        "genes": {"gene": fit.network.genes, "noise": plain_floats(fit.noise)}
        | {name: plain_floats(getattr(fit, name)) for name in _BY_GENE},
        "edges": {
            "regulator": regulator,
            "target": target,
            "stands_out": plain_floats(fit.stands_out),
            "sign": plain_floats(fit.signs),
        },
    } | {name: plain_float(getattr(fit, name)) for name in _NUMBERS}


def read_latent(saved: Json, network: Network, expression: Expression) -> Json:
    """The fields of a `LatentFit` that other fits lack."""
    times = [floats(saved["knots"][series.name]) for series in expression.conditions]
    regulators, edges, knots = saved["regulators"], saved["edges"], sum(map(len, times))
    latent = tuple(np.array(regulators["regulator"])[regulators["latent"]].tolist())
    names = tuple(dict.fromkeys([*latent, *(gene for gene, _ in network.edges)]))
    rows, genes = Lookup(regulators["regulator"], names), Lookup(saved["genes"]["gene"], network.genes)
    pairs = Lookup(list(zip(edges["regulator"], edges["target"], strict=True)), network.edges)
    return {
        "converged": bool(saved["converged"]),
        "observation": LogObservation.of(expression, float(saved["offset"])),
        "typical": TypicalRate(**saved["typical"]),
        "knots": Knots(expression, Deletion.named(saved["deletion"]), times),
        "acting": names,
        "latent": latent,
        "curves": ActivityCurves(
            *(rows.floats(regulators[name]).reshape(len(names), knots) for name in _CURVES)
        ),
        "noise": genes.floats(saved["genes"]["noise"]),
        "signs": pairs.floats(edges["sign"]),
        "stands_out": pairs.floats(edges["stands_out"]),
        **{name: genes.floats(saved["genes"][name]).reshape(len(network.genes), knots) for name in _BY_GENE},
        **{name: kind(saved[name]) for name, kind in _NUMBERS.items()},
    }
