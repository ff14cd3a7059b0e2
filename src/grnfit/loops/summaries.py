"""One loop's fit, and its tests, in words."""

from collections.abc import Mapping

import pandas as pd

from grnfit.errors import listing
from grnfit.loops.bootstrap import Bootstrap, Noise
from grnfit.loops.rank import Rank
from grnfit.loops.types import ASSOCIATIONS, LoopType

LEVEL = 0.05
CIRCULAR = (
    "The paper's bootstrap is circular: it simulates at the fit's own error, so it gives about 0.3 for right "
    "and wrong loops alike. It is evidence of nothing, and serves only to reproduce the paper."
)


def fit_summary(tables: Mapping[str, pd.DataFrame], facts: Mapping[str, float | str]) -> str:
    types, parameters = tables["types"], tables["parameters"]
    genes = f"X = {facts['x']}, Y = {facts['y']}, Z = {facts['z']}"
    lines = [f"{genes}, as type {facts['type']} ({types.edges[0]}; {str(facts['gate']).upper()} gate)."]
    if facts["settings"] == "paper":
        lines.append(
            "These are the paper's settings, which serve to reproduce it: log2 ratios become levels by exp, "
            "beta is 1, and the estimate comes from one start, with every parameter at 1."
        )
    if len(types) > 1:
        tied = types.type[types.plausible].tolist()[1:]
        lines.append(
            f"It fits best of {len(types)} types, but these data cannot tell it from {listing(tied)}. "
            "What follows holds only if the type is right."
            if tied
            else f"It fits clearly better than any other of the {len(types)} types tried."
        )
    lines.append(ASSOCIATIONS)
    lines.append(
        parameters.drop(columns="direct").to_string(index=False, na_rep="", float_format="{:.3g}".format)
    )
    lines.append(
        f"The squared error is {facts['sse']:.3g} over {facts['values']} values"
        f"{'' if facts['settings'] == 'paper' else ', in log2 units'} "
        f"(lambda {facts['lambda']:g}, {facts['knots']} knots)."
    )
    return "\n".join(
        [*lines, *_cautions(tables, facts), "A fit is no evidence for a loop: see `grnfit loops test`."]
    )


def _cautions(tables: Mapping[str, pd.DataFrame], facts: Mapping[str, float | str]) -> list[str]:
    if facts["converged"] == "no":
        return ["The fit did not converge, so it has no intervals. Try more --starts, or another --lambda."]
    parameters = tables["parameters"]
    lines = [
        "lower and upper are 95% profile-likelihood limits. Trust them over delta_se, which needs many times."
    ]
    if unbounded := parameters.parameter[
        (parameters.lower == 0) | (parameters.upper == float("inf"))
    ].tolist():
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


def support_text(rank: Rank, genes: tuple[str, ...]) -> str:
    x, y, z = genes
    verdict = (
        f"{x} and {y} explain {z} better than random pairs of genes do. That supports the regulation of {z} "
        "by one or both, but shows neither the loop's shape nor a cause."
        if rank.p_support <= LEVEL
        else f"{x} and {y} do not explain {z} clearly better than random pairs of genes do. That is common "
        "with few time points, and does not show that the loop is inactive."
    )
    return (
        f"p_support = {rank.p_support:.2g} (small is evidence FOR the regulation; {rank.null_pairs:,} random "
        f"pairs). {verdict}\nEach edge against random regulators: {x} -> {y} {rank.p_xy:.2g}, "
        f"{x} -> {z} {rank.p_xz:.2g}, {y} -> {z} {rank.p_yz:.2g}."
    )


def lack_of_fit_text(found: Bootstrap, noise: Noise, kind: LoopType, types: int) -> str:
    source = "as stated" if noise.freedom is None else "from the replicates"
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
