"""A fit with activities in a few sentences, the finding first."""

import numpy as np

from grnfit.dynamics.latent.tables import regulator_table
from grnfit.errors import listing, plural
from grnfit.inference.latent.fit import LatentFit

_NAMED = 5
_OPEN = 3.0  # a typical half-life is left open where its interval reaches this many times further


def findings(fit: LatentFit) -> list[str]:
    """A sentence on each of the regulators that carry most of the response."""
    table, unit = regulator_table(fit), f" {fit.expression.time_unit or ''}".rstrip()
    moving, lines = table[table.direction != "none"], []
    several = sum(not one.perturbed for one in fit.expression.conditions) > 1
    for row in moving.head(_NAMED).to_dict("records"):
        what = f"The {'activity' if row['acts_through'] == 'activity' else 'mRNA'} of {row['regulator']}"
        verb = {"up": "rises", "down": "falls", "unknown": "changes, in a direction that nothing shows"}
        start, peak = (f"{'time ' * (not unit)}{row[name]:g}{unit}" for name in ("half_way_by", "peak_time"))
        when = f", most at {peak}" if start == peak else f", half-way by {start} and most at {peak}"
        where, when = f" in {row['condition']}" * several, when * bool(np.isfinite(row["peak_time"]))
        share = f"It carries {row['share_of_response']:.0%} of the targets' response{' there' * several}."
        lines.append(f"{what} {verb[row['direction']]}{where}{when}. {share}")
    if len(moving) > _NAMED:
        lines.append(
            f"regulators.csv has {plural(len(moving) - _NAMED, 'more regulator')} whose activity changes."
        )
    return lines or ["No regulator's activity changes clearly in a wild type."]


def on_half_lives(fit: LatentFit) -> str:
    if not fit.expression.courses:
        return ""
    (typical, lower, upper), unit = fit.typical.half_lives, f" {fit.expression.time_unit or ''}".rstrip()
    if fit.typical.source == "given":
        return f"The typical half-life was given as {typical:.3g}{unit}."
    if fit.typical.source == "measured":
        return f"Measured half-lives were used, and the others lie about a typical {typical:.3g}{unit}."
    text = f"The typical half-life is {typical:.2g}{unit}, between {lower:.2g} and {upper:.3g}."
    remedy = (
        " The data hardly fix it, so the bands and the timing carry that doubt. Give --half-life, or "
        "measured half-lives with --degradation, to remove it."
    )
    return text + remedy * bool(upper > _OPEN * typical)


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
