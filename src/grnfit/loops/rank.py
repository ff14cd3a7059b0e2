"""The rank test: do X and Y explain Z better than two genes drawn at random from the same experiment?

p_support = (1 + the null pairs that score as well as X and Y) / (1 + the null pairs)

A null pair is any two genes but Z, so it may hold X or Y. The real pair is then one draw among equals, and
the p-value holds however small the pool. Were they kept out, a lucky X would beat every pair in it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from grnfit.loops.grid import GridScore
from grnfit.loops.pool import RegulatorPool
from grnfit.loops.types import LoopFamily
from grnfit.numerics import Floats, Ints
from grnfit.tasks import Runner, stream

LEVEL = 0.05  # at which a p-value is called small
_EDGE_GENES = 999  # random regulators for the rank of an edge
_PAIRS_AT_ONCE = 256
_MOST_TASKS = 64


def smallest_p(pool: RegulatorPool, null_pairs: int) -> float:
    """More draws than there are pairs cannot make a rank finer."""
    return 1 / min(null_pairs + 1, (len(pool.genes) - 1) * (len(pool.genes) - 2))


def p_support(
    pool: RegulatorPool,
    loops: Ints,
    families: Sequence[LoopFamily],
    null_pairs: int,
    seed: int,
    runner: Runner,
) -> Floats:
    """Of each row (X, Y, Z) of the pool's genes, whose null pairs try its family. No row affects another."""
    groups = _alike(family.signs_at_z for family in families)
    grids = [GridScore(pool, families[first], families[first].signs_at_z) for first, *_ in groups]
    pieces = [
        (group, piece)
        for group, rows in enumerate(groups)
        for piece in np.array_split(rows, min(_MOST_TASKS, -(-len(rows) // 2048)))
    ]
    cutoffs = np.concatenate(runner.map("Fitting loops", partial(_cutoffs_of_piece, grids, loops), pieces))
    cutoffs = cutoffs[np.argsort(np.concatenate(groups))]
    shared = [(grid, loops[rows, 2], cutoffs[rows]) for grid, rows in zip(grids, groups, strict=True)]
    batches = np.arange(-(-null_pairs // _PAIRS_AT_ONCE))
    # The groups take turns, so that the first tasks set a fair pace.
    tasks = list(product(np.array_split(batches, min(_MOST_TASKS, len(batches))), range(len(groups))))
    counts = runner.map("Fitting random pairs", partial(_pairs_as_good, shared, null_pairs, seed), tasks)
    p = np.empty(len(loops))
    for group, rows in enumerate(groups):
        p[rows] = (1 + sum(counts[group :: len(groups)])) / (1 + null_pairs)
    return np.maximum(p, smallest_p(pool, null_pairs))


def _alike(keys: Iterable[Hashable]) -> list[list[int]]:
    """The rows of each distinct key."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return list(rows.values())


def _cutoffs(grid: GridScore, loops: Ints) -> Floats:
    """The score at or below which other regulators are as good."""
    return grid.scores(loops[:, :-1], loops[:, -1]) + grid.tolerance(loops[:, -1])


def _cutoffs_of_piece(grids: list[GridScore], loops: Ints, piece: tuple[int, Ints]) -> Floats:
    group, rows = piece
    return _cutoffs(grids[group], loops[rows])


def _pairs_as_good(
    groups: list[tuple[GridScore, Ints, Floats]], null_pairs: int, seed: int, task: tuple[Ints, int]
) -> np.ndarray:
    """For each loop of one group, the count. A group is a grid, and its loops' targets and cutoffs."""
    batches, group = task
    grid, z, cutoffs = groups[group]
    targets, which = np.unique(z, return_inverse=True)
    counts = np.zeros(len(z), dtype=np.int32)
    for batch in batches.tolist():
        size = min(_PAIRS_AT_ONCE, null_pairs - batch * _PAIRS_AT_ONCE)
        drawn = _three_genes(len(grid.pool.genes), size, stream(seed, "null pairs", batch))
        scores = grid.all_scores(drawn[:, :2], targets)
        # All targets share the pairs. Where a pair holds the target itself, the third gene stands in.
        pair, place = np.nonzero(np.isin(drawn[:, :2], targets))
        own, mended = drawn[pair, place], drawn[pair, :2]
        mended[np.arange(len(pair)), place] = drawn[pair, 2]
        if len(pair):
            scores[np.searchsorted(targets, own), pair] = grid.scores(mended, own)
        for start in range(0, len(z), 4096):
            rows = slice(start, start + 4096)
            counts[rows] += np.count_nonzero(scores[which[rows]] <= cutoffs[rows, None], axis=1)
    return counts


def _three_genes(genes: int, size: int, random: np.random.Generator) -> Ints:
    first, second, third = random.integers([genes, genes - 1, genes - 2], size=(size, 3)).T
    second += second >= first
    third += third >= np.minimum(first, second)
    third += third >= np.maximum(first, second)
    return np.column_stack([first, second, third])


def describe(
    pool: RegulatorPool, loops: Ints, families: Sequence[LoopFamily], seed: int, runner: Runner
) -> pd.DataFrame:
    """Each loop's best `type`, the root mean square of Z's relative `error`, and the p-value of each edge.

    An edge's regulator is ranked against random genes in its place, beside the target's other regulator.
    """
    tables, grids, edges = [], [], []
    for group, rows in enumerate(map(np.array, _alike(families))):
        family = families[rows[0]]
        grids.append((GridScore(pool, family, family.signs_at_y), GridScore(pool, family, family.signs_at_z)))
        tables.append(_best_types(*grids[-1], loops[rows]).set_axis(rows))
        edges.append((group, "p_xy", rows))
        for name, partner in (("p_xz", 1), ("p_yz", 0)):
            edges += [(group, name, rows[same]) for same in _alike(loops[rows, partner].tolist())]
    others = stream(seed, "null genes").permutation(len(pool.genes))[:_EDGE_GENES]
    ranks = {name: np.empty(len(loops)) for name in ("p_xy", "p_xz", "p_yz")}
    found = runner.map("Ranking edges", partial(_edge_ranks, grids, others, loops), edges)
    for (_, name, rows), p in zip(edges, found, strict=True):
        ranks[name][rows] = p
    return pd.concat(tables).sort_index().assign(**ranks)


def _best_types(of_y: GridScore, of_z: GridScore, loops: Ints) -> pd.DataFrame:
    family = of_z.family
    z_scores = of_z.scores_by_signs(loops[:, :2], loops[:, 2])
    y_scores = of_y.scores_by_signs(loops[:, :1], loops[:, 1])
    plain = replace(of_z, start_penalty=0).errors(loops[:, :2], loops[:, 2])
    least = np.concatenate([block.min(axis=(0, 1)) for block in plain])
    # Z decides the signs of its own edges. Y then decides between the two types that have those.
    keys = (
        y_scores[:, [of_y.signs.index((kind.xy,)) for kind in family.types]],
        z_scores[:, [of_z.signs.index((kind.xz, kind.yz)) for kind in family.types]],
    )
    values = np.sum([course.count.sum(axis=1)[loops[:, 2]] for course in of_z.pool.courses], axis=0)
    types = [family.types[best].name for best in np.lexsort(keys)[:, 0]]
    return pd.DataFrame({"type": types, "error": np.sqrt(least / values)})


def _edge_ranks(
    grids: list[tuple[GridScore, GridScore]], others: Ints, every_loop: Ints, task: tuple[int, str, Ints]
) -> Floats:
    """Swap one regulator for each of `others`. The loops of a task share the regulator that stays."""
    group, edge, rows = task
    (of_y, of_z), loops = grids[group], every_loop[rows]
    grid, real = (of_y, loops[:, :2]) if edge == "p_xy" else (of_z, loops)
    swapped = np.tile(real[0, :-1], (len(others), 1))
    swapped[:, int(edge == "p_yz")] = others
    targets, which = np.unique(real[:, -1], return_inverse=True)
    scores, cutoffs = grid.all_scores(swapped, targets), _cutoffs(grid, real)
    ranks = np.empty(len(loops))
    for row, (x, y, z) in enumerate(loops):
        null = scores[which[row], (others != x) & (others != y) & (others != z)]
        ranks[row] = (1 + np.count_nonzero(null <= cutoffs[row])) / (1 + len(null))
    return ranks
