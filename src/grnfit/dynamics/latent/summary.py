"""A fit with activities in a few sentences, the finding first."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from grnfit.dynamics.latent.tables import regulator_table
from grnfit.dynamics.verdicts import oriented_genes
from grnfit.errors import listing, time_in_words
from grnfit.inference.latent.fit import LatentFit

_NAMED, _TIMES = 5, ("half_way_by", "peak_time")
_NO_CHANGE = "No regulator's activity changes clearly in a wild type."
_OPEN = 3.0  # a typical half-life is left open where its interval reaches this many times further


def _timed(fit: LatentFit, time: float, digits: int = 6) -> str:
    return time_in_words(time, fit.expression.time_unit or "(in the data's unit of time)", digits)


def _is_open(fit: LatentFit) -> bool:
    typical, _, upper = fit.typical.half_lives
    return bool(fit.expression.courses and upper > _OPEN * typical)


def _moving(fit: LatentFit) -> pd.DataFrame:
    return regulator_table(fit).query("direction != 'none'")


def headline(fit: LatentFit) -> str:
    return next((change for change, _ in _changes(fit)), _NO_CHANGE)


def leading(fit: LatentFit) -> pd.DataFrame:
    """The regulators that change, the strongest first, with their cells as text."""
    moving, unit = _moving(fit), fit.expression.time_unit
    table = moving[["regulator", "direction", "condition"]].rename(columns={"direction": "activity"})
    table[f"peak ({unit})" if unit else "peak"] = moving.peak_time.map("{:g}".format).replace("nan", "")
    table["share"] = moving.share_of_response.map("{:.0%}".format)
    table = table.join(moving[["activates", "represses"]].astype(str))
    table = table.loc[:, (table != "").any()]
    return table if _several(fit) else table.drop(columns="condition", errors="ignore")


def open_questions(fit: LatentFit) -> list[str]:
    lines = {
        "The typical half-life is uncertain, and so is the timing: give --half-life.": _is_open(fit),
        "A target may only share its regulator's timing: fit the whole genome's table.": not fit.genome,
    }
    return [line for line, holds in lines.items() if holds]


def first_knockout(fit: LatentFit) -> str:
    """The strongest regulator whose loss can be predicted, which is surest where its activity rises."""
    oriented = oriented_genes(fit)
    rising_first = _moving(fit).sort_values("direction", key=lambda one: one != "up", kind="stable")
    return next((gene for gene in rising_first.regulator if gene in oriented), "")


def _several(fit: LatentFit) -> bool:
    return sum(not one.perturbed for one in fit.expression.conditions) > 1 or not fit.expression.courses


def findings(fit: LatentFit) -> list[str]:
    """A sentence on each of the regulators that carry most of the response."""
    lines = list(map(" ".join, _changes(fit)))
    if (more := len(_moving(fit)) - _NAMED) > 0:
        lines.append(f"regulators.csv has {more:,} more whose activity changes.")
    return lines or [_NO_CHANGE]


def _changes(fit: LatentFit) -> Iterator[tuple[str, str]]:
    """How each leading regulator changes, and what it carries."""
    moving, conditions, several = _moving(fit), fit.expression.conditions, _several(fit)
    usual = {one.name: conditions[at].name for one, at in zip(conditions, fit.knots.wild_types, strict=True)}
    for row in moving.head(_NAMED).to_dict("records"):
        what = f"The {row['acts_through']} of {row['regulator']}"
        verb = {"up": "rises", "down": "falls", "unknown": "changes, in a direction that nothing shows"}
        start, peak = (time_in_words(row[name], fit.expression.time_unit) for name in _TIMES)
        when = f", most by {peak}"
        when = when if start == peak else f", half-way by {start} and most at {peak}"
        where, when = f" in {row['condition']}" * several, when * bool(np.isfinite(row["peak_time"]))
        where += f", against {usual[row['condition']]}" * bool(np.isnan(row["peak_time"]))
        share = f"It carries {row['share_of_response']:.0%} of the targets' response{' there' * several}."
        yield f"{what} {verb[row['direction']]}{where}{when}.", share


def on_half_lives(fit: LatentFit, remedy: bool = True) -> str:
    if not fit.expression.courses:
        return ""
    typical, lower, upper = fit.typical.half_lives
    if fit.typical.source == "given":
        return f"The typical half-life was given as {_timed(fit, typical)}."
    if fit.typical.source == "measured":
        return f"Measured half-lives were used, and the others lie about a typical {_timed(fit, typical, 2)}."
    if not fit.uncertainty:
        return f"The typical half-life is about {_timed(fit, typical, 2)}."
    ends = " and ".join(f"{float(f'{end:.2g}'):g}" for end in (lower, upper))
    advice = (
        " The data hardly fix it, so the bands and the timing carry that doubt. Give --half-life, or "
        "measured half-lives with --degradation, to remove it."
    )
    text = f"The typical half-life is {_timed(fit, typical, 2)}, between {ends}."
    return text + advice * (remedy and _is_open(fit))


def on_drives(fit: LatentFit) -> str:
    share = f"The regulators account for {fit.explained:.0%} of their targets' variation."
    if fit.genome:
        return f"{share} The rest is noise, or like the changes of {fit.genome:,} genes outside the network."
    return (
        f"{share} Too few other genes were given to show what chance gives, so a target may only share the "
        "timing of its regulator. Fit the whole genome's table to rule that out."
    )


def on_sources(fit: LatentFit) -> str:
    others = fit.acting[len(fit.latent) :]
    return f"These act through their mRNA, with no activity of their own: {listing(others, _NAMED)}." * bool(
        others
    )
