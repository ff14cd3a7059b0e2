"""The rank test: do X and Y explain Z better than two genes drawn at random from the same experiment?

A null pair is any two genes but Z, so it may hold X or Y. The real pair is then one draw among equals, and
the p-value holds however small the pool. Were they kept out, a lucky X would beat every pair in it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np
import pandas as pd

from grnfit.errors import Faults
from grnfit.experiment import Expression
from grnfit.loops.grid import Grid
from grnfit.loops.options import COMPLETE, NULL_PAIRS
from grnfit.loops.pool import Pool, build_pool
from grnfit.loops.types import AND, TYPES, Gate, LoopType, parse_types
from grnfit.numerics import Floats, Ints
from grnfit.tasks import SERIAL, Runner, stream

FEWEST_PAIRS, MOST_PAIRS = 19, 10_000_000
_EDGE_GENES = 999  # random regulators for the rank of an edge
_PAIRS_AT_ONCE = 256
_MOST_TASKS = 64


@dataclass(frozen=True)
class RankModel:
    """What every pair of regulators, real or null, may try."""

    types: tuple[LoopType, ...] = TYPES
    gate: Gate = AND
    exponent: float = 2.0

    @classmethod
    def parse(
        cls, types: str | Iterable[str] | None = None, gate: str = "and", exponent: float = 2.0
    ) -> "RankModel":
        faults = Faults()
        with faults.collecting():
            kinds = parse_types(types)
        with faults.collecting():
            logic = Gate.named(gate)
        if not 0 < exponent < np.inf:
            faults.add(f"The Hill exponent must be a number above 0, such as 2, not {exponent:g}.")
        faults.raise_if_any()
        return cls(kinds, logic, float(exponent))

    @property
    def facts(self) -> dict[str, str | float]:
        names = ", ".join(kind.name for kind in self.types)
        return {"types": names, "gate": self.gate, "exponent": self.exponent}

    def allowed(self, xy: int, xz: int, yz: int) -> "RankModel":
        """With only the types that have these signs, where 0 is unknown. There may be none."""
        return replace(self, types=tuple(t for t in self.types if min(t.xy * xy, t.xz * xz, t.yz * yz) >= 0))

    @cached_property
    def signs_at_z(self) -> tuple[tuple[int, int], ...]:
        return tuple(sorted({(t.xz, t.yz) for t in self.types}))

    def of_z(self, pool: Pool) -> Grid:
        return Grid(pool, self.signs_at_z, self.gate, self.exponent)

    def of_y(self, pool: Pool) -> Grid:
        return Grid(pool, tuple(sorted({(t.xy,) for t in self.types})), self.gate, self.exponent)


@dataclass(frozen=True)
class Rank:
    """A small p-value is evidence for the regulation."""

    p_support: float  # X and Y together on Z, against random pairs
    p_xy: float  # X on Y, against random genes
    p_xz: float  # X on Z, against random genes beside Y
    p_yz: float  # Y on Z, against random genes beside X
    type: str  # the best of those tried
    error: float  # the root mean square of Z's relative errors
    null_pairs: int
    pool_genes: int


def rank_loop(
    expression: Expression,
    genes: Sequence[str],
    model: RankModel = RankModel(),
    *,
    null_pairs: int = NULL_PAIRS,
    complete: float = COMPLETE,
    seed: int = 0,
    runner: Runner = SERIAL,
) -> Rank:
    """Rank the loop of `genes` (X, Y, Z), spelt as in `expression`, which holds the whole experiment."""
    pool = build_pool(expression, complete)
    loops = pool.rows_of(genes)[None]
    p_support = support(pool, loops, model, null_pairs, seed, runner)
    row = describe(pool, loops, model, seed, runner).iloc[0]
    edges = {name: float(row[name]) for name in ("p_xy", "p_xz", "p_yz", "error")}
    return Rank(
        float(p_support[0]), type=row["type"], null_pairs=null_pairs, pool_genes=len(pool.genes), **edges
    )


def check_settings(null_pairs: int | None, complete: float) -> None:
    faults = Faults()
    if null_pairs is not None and not FEWEST_PAIRS <= null_pairs <= MOST_PAIRS:
        faults.add(f"--null-pairs takes {FEWEST_PAIRS} to {MOST_PAIRS:,}, not {null_pairs:,}.")
    if not 0 < complete <= 1:
        faults.add(f"--complete takes a share above 0 and up to 1, such as 0.75, not {complete:g}.")
    faults.raise_if_any()


def smallest_p(pool: Pool, null_pairs: int) -> float:
    """More draws than there are pairs cannot make a rank finer."""
    return 1 / min(null_pairs + 1, (len(pool.genes) - 1) * (len(pool.genes) - 2))


def support(pool: Pool, loops: Ints, model: RankModel, null_pairs: int, seed: int, runner: Runner) -> Floats:
    """`p_support` of each row (X, Y, Z) of the pool's genes. It does not depend on the other rows."""
    return support_of_each(pool, loops, [model] * len(loops), null_pairs, seed, runner)


def support_of_each(
    pool: Pool, loops: Ints, models: Sequence[RankModel], null_pairs: int, seed: int, runner: Runner
) -> Floats:
    """`support` where each loop has types of its own, which its null pairs try too."""
    groups = _alike(model.signs_at_z for model in models)
    grids = [models[rows[0]].of_z(pool) for rows in groups]
    pieces = [
        (group, piece)
        for group, rows in enumerate(groups)
        for piece in np.array_split(rows, min(_MOST_TASKS, -(-len(rows) // 2048)))
    ]
    bars = np.concatenate(runner.map("Fitting loops", partial(_bars_of_piece, grids, loops), pieces))
    bars = bars[np.argsort(np.concatenate(groups))]
    contests = [(grid, loops[rows, 2], bars[rows]) for grid, rows in zip(grids, groups, strict=True)]
    batches = np.arange(-(-null_pairs // _PAIRS_AT_ONCE))
    # The groups take turns, so that the first tasks set a fair pace.
    tasks = list(product(np.array_split(batches, min(_MOST_TASKS, len(batches))), range(len(groups))))
    counts = runner.map("Fitting random pairs", partial(_pairs_as_good, contests, null_pairs, seed), tasks)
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


def _bars(grid: Grid, loops: Ints) -> Floats:
    """The score at or below which other regulators are as good."""
    return grid.scores(loops[:, :-1], loops[:, -1]) + grid.tolerance(loops[:, -1])


def _bars_of_piece(grids: list[Grid], loops: Ints, piece: tuple[int, Ints]) -> Floats:
    group, rows = piece
    return _bars(grids[group], loops[rows])


def _pairs_as_good(
    contests: list[tuple[Grid, Ints, Floats]], null_pairs: int, seed: int, task: tuple[Ints, int]
) -> np.ndarray:
    """A contest is a group's grid, and the target and bar of each of its loops."""
    batches, group = task
    grid, z, bars = contests[group]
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
            counts[rows] += np.count_nonzero(scores[which[rows]] <= bars[rows, None], axis=1)
    return counts


def _three_genes(genes: int, size: int, random: np.random.Generator) -> Ints:
    first, second, third = random.integers([genes, genes - 1, genes - 2], size=(size, 3)).T
    second += second >= first
    third += third >= np.minimum(first, second)
    third += third >= np.maximum(first, second)
    return np.column_stack([first, second, third])


def describe(pool: Pool, loops: Ints, model: RankModel, seed: int, runner: Runner) -> pd.DataFrame:
    """Each loop's best type, its error, and the ranks of its edges."""
    return describe_each(pool, loops, [model] * len(loops), seed, runner)


def describe_each(
    pool: Pool, loops: Ints, models: Sequence[RankModel], seed: int, runner: Runner
) -> pd.DataFrame:
    """`describe` where each loop has types of its own."""
    tables, grids, edges = [], [], []
    for group, rows in enumerate(map(np.array, _alike(models))):
        model = models[rows[0]]
        grids.append((model.of_y(pool), model.of_z(pool)))
        tables.append(_best_types(*grids[-1], loops[rows], model).set_axis(rows))
        edges.append((group, "p_xy", rows))
        for name, partner in (("p_xz", 1), ("p_yz", 0)):
            edges += [(group, name, rows[same]) for same in _alike(loops[rows, partner].tolist())]
    others = stream(seed, "null genes").permutation(len(pool.genes))[:_EDGE_GENES]
    ranks = {name: np.empty(len(loops)) for name in ("p_xy", "p_xz", "p_yz")}
    found = runner.map("Ranking edges", partial(_edge_ranks, grids, others, loops), edges)
    for (_, name, rows), p in zip(edges, found, strict=True):
        ranks[name][rows] = p
    return pd.concat(tables).sort_index().assign(**ranks)


def _best_types(of_y: Grid, of_z: Grid, loops: Ints, model: RankModel) -> pd.DataFrame:
    z_scores = of_z.scores_by_signs(loops[:, :2], loops[:, 2])
    y_scores = of_y.scores_by_signs(loops[:, :1], loops[:, 1])
    plain = replace(of_z, start_cost=0).errors(loops[:, :2], loops[:, 2])
    least = np.concatenate([block.min(axis=(0, 1)) for block in plain])
    # Z decides the signs of its own edges. Y then decides between the two types that have those.
    keys = (
        y_scores[:, [of_y.signs.index((kind.xy,)) for kind in model.types]],
        z_scores[:, [of_z.signs.index((kind.xz, kind.yz)) for kind in model.types]],
    )
    values = np.sum([course.count.sum(axis=1)[loops[:, 2]] for course in of_z.pool.courses], axis=0)
    types = [model.types[best].name for best in np.lexsort(keys)[:, 0]]
    return pd.DataFrame({"type": types, "error": np.sqrt(least / values)})


def _edge_ranks(
    grids: list[tuple[Grid, Grid]], others: Ints, every_loop: Ints, task: tuple[int, str, Ints]
) -> Floats:
    """Swap one regulator for each of `others`. The loops of a task share the regulator that stays."""
    group, edge, rows = task
    (of_y, of_z), loops = grids[group], every_loop[rows]
    grid, real = (of_y, loops[:, :2]) if edge == "p_xy" else (of_z, loops)
    swapped = np.tile(real[0, :-1], (len(others), 1))
    swapped[:, int(edge == "p_yz")] = others
    targets, which = np.unique(real[:, -1], return_inverse=True)
    scores, bars = grid.all_scores(swapped, targets), _bars(grid, real)
    ranks = np.empty(len(loops))
    for row, (x, y, z) in enumerate(loops):
        null = scores[which[row], (others != x) & (others != y) & (others != z)]
        ranks[row] = (1 + np.count_nonzero(null <= bars[row])) / (1 + len(null))
    return ranks
