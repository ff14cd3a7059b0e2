"""What a scan found, as headline numbers and in words."""

import math

import pandas as pd

from grnfit.errors import listing
from grnfit.loops.scanning import Scan
from grnfit.loops.types import ASSOCIATIONS

LEVEL = 0.05
_SOUND = (0.03, 0.07)  # the shares of shuffled loops at `LEVEL` that are near enough to it
_FEWEST_SHUFFLED = 100


def scan_facts(scan: Scan) -> dict[str, float | str]:
    loops, shuffled = scan.loops, scan.shuffled
    shuffles = shuffled["shuffle"].nunique()
    return {
        "loops": len(loops) + len(scan.untested),
        "tested": len(loops),
        "discoveries": int(loops["discovery"].sum()),
        "fdr": scan.fdr,
        "null_pairs": scan.null_pairs,
        "smallest_p": scan.smallest_p,
        "smallest_q": _smallest_q(scan),
        "share_supported": _share(loops),
        "shuffles": shuffles,
        "shuffled_share_supported": _share(shuffled),
        "shuffled_discoveries": float((shuffled["q"] <= scan.fdr).sum() / shuffles) if shuffles else math.nan,
        "null_check": null_check(shuffled),
    }


def null_check(shuffled: pd.DataFrame) -> str:
    """Whether shuffled loops pass as often as they should: sound, liberal, conservative or unchecked."""
    distinct = len(shuffled.drop_duplicates(["x", "y", "z"]))
    if distinct < _FEWEST_SHUFFLED:
        return "unchecked"
    share = _share(shuffled)
    if _SOUND[0] <= share <= _SOUND[1] or abs(share - LEVEL) < 2 * math.sqrt(LEVEL * (1 - LEVEL) / distinct):
        return "sound"
    return "liberal" if share > LEVEL else "conservative"


def scan_summary(scan: Scan) -> str:
    return "\n".join([_coverage(scan), _discoveries(scan), _resolution(scan), _shuffles(scan), ASSOCIATIONS])


def _share(loops: pd.DataFrame) -> float:
    return float((loops["p_support"] <= LEVEL).mean())


def _smallest_q(scan: Scan) -> float:
    """Of a loop that stands out alone."""
    return min(1.0, len(scan.loops) * scan.smallest_p)


def _coverage(scan: Scan) -> str:
    tested, untested = len(scan.loops), len(scan.untested)
    rest = f" Left out for want of data on a gene: {untested:,} (untested.csv)." if untested else ""
    return (
        f"Ranked {tested:,} of the network's {tested + untested:,} feed-forward loops against "
        f"{scan.null_pairs:,} random pairs of regulators.{rest}"
    )


def _discoveries(scan: Scan) -> str:
    found = scan.loops[scan.loops["discovery"]]
    if found.empty:
        return (
            f"No loop is a discovery at a false discovery rate of {scan.fdr:g} (the best q is "
            f"{scan.loops['q'].min():.2g}). That is a fair result, and usual with few time points. It "
            "does not show that the loops are inactive."
        )
    names = listing((f"{loop.x}/{loop.y}/{loop.z}" for loop in found.itertuples()), 3)
    count = "1 loop is a discovery" if len(found) == 1 else f"{len(found):,} loops are discoveries"
    return (
        f"{count} at a false discovery rate of {scan.fdr:g}: {names}. That supports the regulation of Z by "
        "X or Y, not the loop's shape: for that, see the rank of each edge."
    )


def _resolution(scan: Scan) -> str:
    text = f"For a loop that stands out alone, the smallest attainable q is {_smallest_q(scan):.2g}"
    together = math.ceil(len(scan.loops) * scan.smallest_p / scan.fdr - 1e-9)
    if together <= 1:
        return f"{text}."
    cure = "More --null-pairs" if scan.smallest_p * (scan.null_pairs + 1) < 1.001 else "A table of more genes"
    if together > len(scan.loops):
        return f"{text}, and no discovery was possible. {cure} would lower it."
    return f"{text}. Several together can go lower: a discovery takes {together:,}. {cure} would help."


def _shuffles(scan: Scan) -> str:
    check, facts = null_check(scan.shuffled), scan_facts(scan)
    if check == "unchecked":
        return "The null could not be checked: the network has too few other targets to shuffle."
    verdict = {
        "sound": "That is near enough for random genes to be a fair null for these regulators.",
        "liberal": "So these regulators fit unrelated targets better than random genes do: the p- and "
        "q-values are too small, and a discovery may be false more often than stated.",
        "conservative": "So these regulators fit unrelated targets worse than random genes do: the p- and "
        "q-values err on the safe side.",
    }
    return (
        f"With the targets shuffled, {facts['shuffled_share_supported']:.1%} of loops have p_support at or "
        f"below {LEVEL} ({LEVEL:.0%} should; {facts['share_supported']:.1%} of the real loops do), and a "
        f"scan makes {facts['shuffled_discoveries']:.1f} discoveries on average. {verdict[check]}"
    )
