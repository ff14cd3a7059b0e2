"""The scan: the rank test of every loop in a network, with shuffled targets as a negative control."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from grnfit.errors import InputError, listing
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.loops.pool import RegulatorPool
from grnfit.loops.rank import LEVEL, describe, p_support, smallest_p
from grnfit.loops.types import LoopFamily
from grnfit.network import Network
from grnfit.network.measures import feed_forward_loops
from grnfit.numerics import Ints
from grnfit.tasks import Runner, stream

MOST_LOOPS = 500_000
_SOUND = (0.03, 0.07)  # the shares of shuffled loops at `LEVEL` that are near enough to it
_FEWEST_SHUFFLED = 100
_DEFAULT_PAIRS = (999, 99_999)
_SHUFFLES = (3, 20)
_SHUFFLED_LOOPS = 30_000  # enough in all, so that a large network needs few shuffles
_SHUFFLED_TARGETS = 200  # where the loops have fewer, the network's other targets join them
_RULED_OUT = "its known signs allow none of the types asked for"


def default_pairs(loops: int, fdr: float) -> int:
    """Enough for one loop to be a discovery on its own, if it beats them all."""
    return int(np.clip(math.ceil(loops / fdr), *_DEFAULT_PAIRS))


def scan_loops(
    network: Network,
    signs: Mapping[tuple[str, str], int],
    pool: RegulatorPool,
    family: LoopFamily,
    fdr: float,
    null_pairs: int | None,
    seed: int,
    runner: Runner,
) -> tuple[dict[str, pd.DataFrame], dict[str, float | str]]:
    """The tables, with the best loop first, and the headline numbers. `signs` are those known, by edge."""
    loops, families, untested = _testable(network, signs, pool, family)
    null_pairs = default_pairs(len(loops), fdr) if null_pairs is None else null_pairs
    shuffle, sources, controls = shuffled_targets(network, pool, loops, seed)
    tried = families + [families[source] for source in sources]  # a shuffled loop keeps its types
    p = p_support(pool, np.vstack([loops, controls]), tried, null_pairs, seed, runner)

    def named(rows: Ints) -> pd.DataFrame:
        return pd.DataFrame(np.array(pool.genes, dtype=object)[rows], columns=["x", "y", "z"])

    details = describe(pool, loops, families, seed, runner)
    q = benjamini_hochberg(p[: len(loops)])
    table = named(loops).assign(type=details["type"], p_support=p[: len(loops)], q=q, discovery=q <= fdr)
    table = table.join(details[["p_xy", "p_xz", "p_yz", "error"]])
    table["types_tried"] = [" ".join(kind.name for kind in own.types) for own in families]
    shuffled = named(controls).assign(p_support=p[len(loops) :])
    shuffled.insert(0, "shuffle", shuffle)
    shuffled["q"] = shuffled.groupby("shuffle")["p_support"].transform(lambda p: benjamini_hochberg(p.values))
    table = table.sort_values("p_support", kind="stable", ignore_index=True)
    least, shuffles = smallest_p(pool, null_pairs), shuffled["shuffle"].nunique()
    return {"loops": table, "untested": untested, "shuffled": shuffled}, {
        "loops": len(table) + len(untested),
        "tested": len(table),
        "narrowed": sum(own != family for own in families),
        "discoveries": int(table["discovery"].sum()),
        "fdr": fdr,
        "null_pairs": null_pairs,
        "smallest_p": least,
        "smallest_q": min(1.0, len(table) * least),  # of a loop that stands out alone
        "share_supported": _share(table),
        "shuffles": shuffles,
        "shuffled_share_supported": _share(shuffled),
        "shuffled_discoveries": float((shuffled["q"] <= fdr).sum() / shuffles) if shuffles else math.nan,
        "null_check": _null_check(shuffled),
    }


def _null_check(shuffled: pd.DataFrame) -> str:
    """Whether shuffled loops pass as often as they should: sound, liberal, conservative or unchecked."""
    distinct = len(shuffled.drop_duplicates(["x", "y", "z"]))
    if distinct < _FEWEST_SHUFFLED:
        return "unchecked"
    share = _share(shuffled)
    if _SOUND[0] <= share <= _SOUND[1] or abs(share - LEVEL) < 2 * math.sqrt(LEVEL * (1 - LEVEL) / distinct):
        return "sound"
    return "liberal" if share > LEVEL else "conservative"


def _share(loops: pd.DataFrame) -> float:
    return float((loops["p_support"] <= LEVEL).mean())


def _testable(
    network: Network, signs: Mapping[tuple[str, str], int], pool: RegulatorPool, family: LoopFamily
) -> tuple[Ints, list[LoopFamily], pd.DataFrame]:
    """The loops that can be tested, what each may try, and the other loops."""
    found = list(islice(feed_forward_loops(network), MOST_LOOPS + 1))
    if len(found) > MOST_LOOPS:
        raise InputError(
            f"The network has over {MOST_LOOPS:,} feed-forward loops, the limit. Keep its surer edges."
        )
    if not found:
        raise InputError(
            "The network has no feed-forward loop (X regulates Y, and both regulate Z): nothing to scan."
        )
    known = [tuple(signs.get(edge, 0) for edge in ((x, y), (x, z), (y, z))) for x, y, z in found]
    if signs and not any(map(any, known)):
        raise InputError("--signs gives a sign to no edge of a feed-forward loop. Add some, or leave it out.")
    allowed = cache(family.allowed)
    loops, families, untested = [], [], []
    for loop, own in zip(found, known, strict=True):
        reasons = [pool.why_absent(gene) for gene in loop if gene not in pool.rows]
        if reasons := reasons or ([] if allowed(*own).types else [_RULED_OUT]):
            untested.append((*loop, "; ".join(reasons)))
        else:
            loops.append([pool.rows[gene] for gene in loop])
            families.append(allowed(*own))
    if not loops and any(reason == _RULED_OUT for *_, reason in untested):
        raise InputError(
            "--signs rules out every type of --type, in each loop that has data. Allow more types."
        )
    if not loops:
        absent = dict.fromkeys(
            pool.why_absent(gene) for loop in found for gene in loop if gene not in pool.rows
        )
        raise InputError(
            f"No loop of the network's {len(found):,} can be tested: {listing(absent, 3)}. Where names "
            "differ, map them with --names. Where values are missing, lower --complete."
        )
    return (
        np.array(loops, dtype=np.int64),
        families,
        pd.DataFrame(untested, columns=["x", "y", "z", "reason"]),
    )


def shuffled_targets(
    network: Network, pool: RegulatorPool, loops: Ints, seed: int
) -> tuple[Ints, Ints, Ints]:
    """Every real X and Y, with a target that has no edge to either: the shuffle, the real row, the loop."""
    random = stream(seed, "shuffled targets")
    shuffles = int(np.clip(_SHUFFLED_LOOPS // len(loops), *_SHUFFLES))
    near: dict[int, set[int]] = {row: {row} for row in np.unique(loops[:, :2]).tolist()}
    for edge in network.edges:
        a, b = (pool.rows.get(gene, -1) for gene in edge)
        for one, other in ((a, b), (b, a)):
            if one in near:
                near[one].add(other)
    targets = np.unique(loops[:, 2])
    regulated = [row for row, gene in enumerate(pool.genes) if network.regulators.get(gene)]
    spare = random.permutation(np.setdiff1d(regulated, targets))
    targets = np.concatenate([targets, spare[: max(0, _SHUFFLED_TARGETS - len(targets))]])

    controls = np.tile(loops, (shuffles, 1, 1))
    for (x, y), rows in pd.DataFrame(loops).groupby([0, 1]).indices.items():
        free = targets[~np.isin(targets, list(near[x] | near[y]))]
        controls[:, rows, 2] = random.choice(free, (shuffles, len(rows))) if len(free) else -1
    kept = controls[:, :, 2] >= 0
    shuffle, sources = np.nonzero(kept)
    return shuffle + 1, sources, controls[kept]
