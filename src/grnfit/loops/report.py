"""The tables of a fitted loop, and the summaries of a fit, of the tests and of a scan."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from grnfit.errors import InputError, listing
from grnfit.expression import Expression
from grnfit.loops.bootstrap import BootstrapTest, LoopNoise
from grnfit.loops.estimation import DirectFit, ProfilingEstimate, profile_intervals
from grnfit.loops.model import KINETIC
from grnfit.loops.rank import LEVEL
from grnfit.loops.types import ASSOCIATIONS, TYPES, LoopType
from grnfit.model.scenario import Scenario, levels
from grnfit.results import Facts
from grnfit.tasks import Runner

CIRCULAR = (
    "The paper's bootstrap is circular: it simulates at the fit's own error, so it gives about 0.3 for right "
    "and wrong loops alike. It is evidence of nothing, and serves only to reproduce the paper."
)
NOT_CONVERGED = "The fit did not converge, so it has no intervals. Try more --starts, or another --lambda."
_SCAN_KEY = (
    "In the table of loops, x regulates y, and both regulate z. p_support is the share of random pairs of "
    "genes that explain z as well as x and y do, so a small value supports the loop. q is that p-value "
    "corrected for the number of loops. p_xy, p_xz and p_yz test each edge in the same way, and error is "
    "the model's relative miss of z."
)
_MOST_NAMED = 3
_CONTOUR_FACTORS = np.geomspace(1 / 4, 4, 35)


def fit_summary(tables: Mapping[str, pd.DataFrame], facts: Facts) -> str:
    types, parameters = tables["types"], tables["parameters"]
    genes = f"X = {facts['x']}, Y = {facts['y']}, Z = {facts['z']}"
    lines = [f"{genes}, as type {facts['type']} ({types.edges[0]}; {facts['gate'].upper()} gate)."]
    if not (converged := facts["converged"] == "yes"):
        lines.append(f"{NOT_CONVERGED} Do not rely on these estimates, or on the type.")
    if facts["settings"] == "paper":
        lines.append(
            "These are the paper's settings, which serve to reproduce it: log2 ratios become levels by exp, "
            "beta is 1, and the estimate comes from one start, with every parameter at 1."
        )
    if converged and len(types) > 1:
        tied = types.type[types.plausible].tolist()[1:]
        lines.append(
            f"It fits best of {len(types)} types, but these data cannot tell it from {listing(tied)}. "
            "What follows holds only if the type is right."
            if tied
            else f"It fits clearly better than any other of the {len(types)} types tried."
        )
    lines += [
        ASSOCIATIONS,
        parameters.drop(columns="direct").to_string(index=False, na_rep="", float_format="{:.3g}".format),
        f"The squared error is {facts['sse']:.3g} over {facts['values']} values"
        f"{'' if facts['settings'] == 'paper' else ', in log2 units'} "
        f"(lambda {facts['lambda']:g}, {facts['knots']} knots).",
        *(_cautions(tables, facts) if converged else ()),
    ]
    return "\n".join([*lines, "A fit is no evidence for a loop: see `grnfit loops test`."])


def _cautions(tables: Mapping[str, pd.DataFrame], facts: Facts) -> list[str]:
    parameters = tables["parameters"]
    lines = ["lower and upper are 95% profile-likelihood limits."]
    if unbounded := parameters.parameter[(parameters.lower == 0) | (parameters.upper == math.inf)].tolist():
        lines.append(
            f"The data leave an end open for {listing(unbounded)}: do not quote these estimates alone."
        )
    if ties := int((tables["minima"].type == facts["type"]).sum()) - 1:
        others = "Another minimum of this type fits" if ties == 1 else f"{ties} other minima of this type fit"
        lines.append(f"{others} about as well (minima.csv). The intervals cover them.")
    if facts["solved_fits"] == "no":
        lines.append(
            "Solved from this estimate, the equations fit clearly worse than they can (the column direct): "
            "the splines stray from them. A larger --lambda, or more --knots, holds them closer."
        )
    return lines


def support_text(rank: Mapping[str, Any], genes: tuple[str, ...]) -> str:
    x, y, z = genes
    verdict = (
        f"{x} and {y} explain {z} better than random pairs of genes do. That supports the regulation of {z} "
        "by one or both, but shows neither the loop's shape nor a cause."
        if rank["p_support"] <= LEVEL
        else f"{x} and {y} do not explain {z} clearly better than random pairs of genes do. That is common "
        "with few time points, and does not show that the loop is inactive."
    )
    return (
        f"p_support = {rank['p_support']:.2g} (small is evidence FOR the regulation; {rank['null_pairs']:,} "
        f"random pairs). {verdict}\nEach edge against random regulators: {x} -> {y} {rank['p_xy']:.2g}, "
        f"{x} -> {z} {rank['p_xz']:.2g}, {y} -> {z} {rank['p_yz']:.2g}."
    )


def lack_of_fit_text(found: BootstrapTest, noise: LoopNoise, kind: LoopType, types: int) -> str:
    source = "as stated" if noise.df is None else "from the replicates"
    model = f"Type {kind.name}" + (f", the best of {types} tried," if types > 1 else "")
    verdict = (
        "misses the data by more than that noise explains. So the model is wrong or incomplete, or the "
        "noise is larger. It does not show that the genes are unrelated."
        if found.p <= LEVEL
        else "fits the data within that noise. This is no evidence for the loop: unrelated genes often pass."
    )
    return (
        f"p_lack_of_fit = {found.p:.2g} (small is evidence AGAINST the model; {found.simulated.size:,} "
        f"refits at a noise of {noise.variance**0.5:.2g} log2 units, {source}). "
        f"{model} {verdict}"
    )


def scan_summary(loops: pd.DataFrame, facts: Facts) -> str:
    untested = facts["loops"] - facts["tested"]
    rest = f" Left out: {untested:,} (untested.csv says why)." if untested else ""
    if narrowed := facts.get("narrowed"):
        rest += (
            f" Known signs narrowed the types of {narrowed:,}, so such a loop is missed if a regulator's "
            "mRNA runs against its activity."
        )
    coverage = (
        f"Ranked {facts['tested']:,} of the network's {facts['loops']:,} feed-forward loops against "
        f"{facts['null_pairs']:,} random pairs of regulators.{rest}"
    )
    found = _discoveries(loops, facts["fdr"])
    details = [_leaders(loops, facts["null_pairs"]), _resolution(facts), _shuffles(facts)]
    return "\n".join([coverage, found, *details, _SCAN_KEY, _types_key(loops), ASSOCIATIONS])


def _leaders(loops: pd.DataFrame, pairs: int) -> str:
    """`loops` has the best first. Two p-values tie if other random pairs could well reverse their order."""
    best, others = loops.iloc[0], loops.iloc[1:]
    text = f"The best supported loop is {_names(loops[:1])} (p = {best.p_support:.2g}, q = {best.q:.2g})."
    margin = 2 * ((others.p_support + best.p_support) / pairs) ** 0.5
    tied = others[others.p_support - best.p_support <= margin]
    return text + f" It is nearly tied with {_names(tied)}, so their order means little." * (not tied.empty)


def _names(loops: pd.DataFrame) -> str:
    return listing((f"{loop.x}/{loop.y}/{loop.z}" for loop in loops.itertuples()), _MOST_NAMED)


def _types_key(loops: pd.DataFrame) -> str:
    leading = loops["type"].drop_duplicates()[:_MOST_NAMED].tolist()
    meanings = " ".join(f"In {kind.name}, {kind.description}." for kind in TYPES if kind.name in leading)
    return (
        "A loop's type is its pattern of signs. In C1 to C4 (coherent) the direct and the indirect path "
        f"from X to Z agree, and in I1 to I4 (incoherent) they oppose each other. {meanings}"
    )


def _discoveries(loops: pd.DataFrame, fdr: float) -> str:
    found = loops[loops["discovery"]]
    if found.empty:
        return (
            f"No loop is a discovery at a false discovery rate of {fdr:g} (the best q is "
            f"{loops['q'].min():.2g}). That is usual with few time points, and it "
            "does not show that the loops are inactive."
        )
    count = "1 loop is a discovery" if len(found) == 1 else f"{len(found):,} loops are discoveries"
    return (
        f"{count} at a false discovery rate of {fdr:g}: {_names(found)}. That supports the regulation of Z "
        "by X or Y, not the loop's shape: for that, see the rank of each edge."
    )


def _resolution(facts: Facts) -> str:
    least = facts["smallest_p"]
    text = f"A loop that stands out alone could reach a q of {facts['smallest_q']:.2g} at best"
    together = math.ceil(facts["tested"] * least / facts["fdr"] - 1e-9)
    if together <= 1:
        return f"{text}."
    cure = "More --null-pairs" if least * (facts["null_pairs"] + 1) < 1.001 else "A table of more genes"
    if together > facts["tested"]:
        return f"{text}, and no discovery was possible. {cure} would lower it."
    return f"{text}. Several together can go lower: a discovery takes {together:,}. {cure} would help."


def _shuffles(facts: Facts) -> str:
    if (check := facts["null_check"]) == "unchecked":
        return "The p-values could not be checked: the network has too few other targets to shuffle."
    verdict = {
        "sound": "That is as expected by chance, so the p-values are well calibrated.",
        "liberal": "So these regulators fit unrelated targets better than random genes do: the p- and "
        "q-values are too small, and a discovery may be false more often than stated.",
        "conservative": "So these regulators fit unrelated targets worse than random genes do: the p- and "
        "q-values err on the safe side.",
    }
    return (
        f"With the targets shuffled, {facts['shuffled_share_supported']:.1%} of loops have a p-value at or "
        f"below {LEVEL} ({LEVEL:.0%} should; {facts['share_supported']:.1%} of the real loops do), and a "
        f"scan makes {facts['shuffled_discoveries']:.1f} discoveries on average. {verdict[check]}"
    )


def parameter_table(found: DirectFit, estimate: ProfilingEstimate, runner: Runner) -> pd.DataFrame:
    """An interval is stretched to hold the estimate. A fit that did not converge has none."""
    model, centre, best = found.model, estimate.parameters, estimate.minimum
    lower, upper = profile_intervals(found, runner) if best.converged else np.full((2, centre.size), np.nan)
    free, (at_floor, at_ceiling) = model.problem.table.free, model.at_bounds(best.point)
    lower = np.where(at_floor, 0 * lower, np.minimum(lower, centre))
    upper = np.where(at_ceiling, upper + np.inf, np.maximum(upper, centre))
    notes = {
        "held": ~free,
        "at its lower bound": at_floor,
        "at its upper bound": at_ceiling,
        "open on both sides": (lower == 0) & np.isinf(upper),
        "open below": lower == 0,
        "open above": np.isinf(upper),
    }
    table = pd.DataFrame(
        {
            "estimate": centre,
            "lower": np.where(free, lower, np.nan),
            "upper": np.where(free, upper, np.nan),
            "delta_se": np.where(np.isnan(lower) | at_floor | at_ceiling, np.nan, estimate.errors),
            "direct": model.parameters(found.minima[0].point),
            "note": np.select(list(notes.values()), list(notes), ""),
        }
    ).iloc[list(model.rows.values())]
    return table.set_axis(pd.Index(model.rows, name="parameter")).reset_index()


def type_table(found: Sequence[DirectFit]) -> pd.DataFrame:
    rows = [
        (own.model.kind.name, own.model.kind.description, own.error, own.error <= found[0].limit)
        for own in found
    ]
    return pd.DataFrame(rows, columns=["type", "edges", "error", "plausible"])


def minima_table(found: Sequence[DirectFit]) -> pd.DataFrame:
    """Every minimum of the direct fit, of any type, that the data do not reject."""
    rows = [
        {"type": own.model.kind.name, "error": minimum.objective}
        | {name: own.model.parameters(minimum.point)[row] for name, row in own.model.rows.items()}
        for own in found
        for minimum in own.minima
        if minimum.objective <= found[0].limit
    ]
    return pd.DataFrame(rows).sort_values("error", kind="stable", ignore_index=True)


def curve_table(estimate: ProfilingEstimate, series: Expression) -> pd.DataFrame:
    """The solved equations (for X, its smooth curve), and the splines that stood in for them."""
    problem, parts = estimate.model.problem, []
    values, unit = problem.to_values(estimate.minimum.point), problem.observation.reference[:, None]
    for course, smooth in zip(series.conditions, estimate.profiled.curves, strict=True):
        solved = levels(problem.system, values, Scenario.of(course), smooth.times)
        columns = {"level": solved, "spline": smooth.level, "spline_se": smooth.error}
        scaled = {name: unit * own for name, own in columns.items()}
        parts.append(_long(series, course.name, smooth.times + course.times.min(), scaled))
    return pd.concat(parts, ignore_index=True)


def data_table(series: Expression) -> pd.DataFrame:
    parts = [
        _long(series, own.name, own.times, {"level": 2**own.values if series.scale.logged else own.values})
        for own in series.conditions
    ]
    return pd.concat(parts).dropna(ignore_index=True)


def _long(series: Expression, name: str, times: np.ndarray, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    keys = {"condition": name, "gene": np.repeat(series.genes, times.size), "time": np.tile(times, 3)}
    return pd.DataFrame(keys | {label: own.ravel() for label, own in columns.items()} | series.unit_column)


def parse_contour(given: str | Sequence[str]) -> tuple[str, str]:
    typed = given.replace(",", " ").split() if isinstance(given, str) else list(given)
    known = {name.replace("_", "").casefold(): name for name in KINETIC}
    names = [known.get(name.replace("_", "").casefold(), "") for name in typed]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise InputError(
            f"--contour takes two different parameters, such as alpha_y,K_xy, not '{','.join(typed)}'. "
            f"Choose from: {listing(KINETIC)}."
        )
    return names[0], names[1]


def contour_table(estimate: ProfilingEstimate, names: tuple[str, str]) -> pd.DataFrame:
    """The squared error on a grid about the estimate, with all other parameters held there."""
    model, centre = estimate.model, estimate.parameters
    rows = [model.rows[name] for name in names]
    grid = np.stack(np.meshgrid(_CONTOUR_FACTORS, _CONTOUR_FACTORS), axis=-1).reshape(-1, 2) * centre[rows]
    moved = np.tile(centre, (len(grid), 1))
    moved[:, rows] = grid
    return pd.DataFrame(grid, columns=list(names)).assign(sse=[model.sse(own) for own in model.values(moved)])
