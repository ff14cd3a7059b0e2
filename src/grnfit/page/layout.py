"""The layered layout of a network's genes and edges. Lengths are in points, and y runs downwards."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from grnfit.network import Network
from grnfit.network.levels import gene_levels
from grnfit.network.measures import adjacency, edge_ends
from grnfit.numerics import Floats, Ints
from grnfit.tasks import stream

MOST_GENES = 150  # past this, only regulators are shown
MOST_REGULATORS, MOST_EDGES = 200, 1_500
_FEW_REGULATORS, _TARGETS_EACH = 4, 12  # so few would make no picture without some targets
LOOP_ROOM = 13.0  # to the right of a box
_SPACE = 26.0  # between the boxes of a row
_FEWEST_COLUMNS = 12
_SWEEPS, _SEARCHED_GENES = 20, 500  # the latter, summed over all searches


@dataclass(frozen=True, eq=False)
class Subnetwork:
    """The part of a network that a picture has room for."""

    genes: Ints  # positions in the network
    edges: Ints
    ends: Ints  # two rows, of positions in `genes`
    levels: Ints  # in the whole network
    targets: Ints | None  # how many each has, if some genes are left out
    note: str  # what is left out


@dataclass(frozen=True, eq=False)
class GraphLayout:
    """The positions of the boxes, edges and levels in a picture of a network."""

    centres: Floats  # x and y of each selected gene
    routes: list[Floats]  # of each selected edge: a start, then three points for each cubic Bezier piece
    bands: dict[int, tuple[float, float]]  # the top and bottom of each level
    width: float
    height: float


def select(network: Network, strengths: Floats | None = None, most: int = MOST_REGULATORS) -> Subnetwork:
    """All of a small network. Of a large one, the regulators with most targets, and the strongest edges.

    Where the regulators are few, each brings the targets of its strongest edges.
    """
    ends, count = edge_ends(network), len(network.genes)
    genes, targets, notes = np.arange(count), np.bincount(ends[0], minlength=count), []
    order = np.arange(ends.shape[1]) if strengths is None else np.argsort(-strengths, kind="stable")
    leading = "first" if strengths is None else "strongest"
    if large := count > MOST_GENES:
        regulators = np.count_nonzero(targets)
        genes = np.sort(np.argsort(-targets, kind="stable")[: min(regulators, most)])
        which = "" if genes.size == regulators else f"{genes.size} largest of the "
        shown = (
            f"{which}{regulators:,} regulators are shown, each" if regulators > 1 else "regulator is shown,"
        )
        notes.append(f"Of {count:,} genes, only the {shown} with its number of targets.")
        if 0 < regulators <= _FEW_REGULATORS:
            own = [ends[1, order[ends[0, order] == gene][:_TARGETS_EACH]] for gene in genes]
            genes = np.union1d(genes, np.concatenate(own))
            notes = [
                f"Of {count:,} genes, {genes.size} are shown: each regulator, with its number of targets, "
                f"and the targets of its {_TARGETS_EACH} {leading} edges."
            ]
    edges = np.flatnonzero(np.isin(ends, genes).all(axis=0))
    if edges.size > MOST_EDGES:
        notes.append(f"Of their {edges.size:,} edges, only the {leading} {MOST_EDGES:,} are drawn.")
        edges = np.sort(order[np.isin(order, edges)][:MOST_EDGES])
    levels = np.array(list(gene_levels(network).values()))[genes]
    shown_ends = np.searchsorted(genes, ends[:, edges])
    return Subnetwork(genes, edges, shown_ends, levels, targets[genes] if large else None, " ".join(notes))


def lay_out(shown: Subnetwork, box: tuple[float, float]) -> GraphLayout:
    """Boxes of this width and height in rows, level under level, and edges that pass between the boxes."""
    count, pitch = shown.genes.size, box[0] + _SPACE
    gap = float(np.clip(40 + shown.edges.size, 50, 70))  # between rows
    columns = max(_FEWEST_COLUMNS, round(1.5 * count**0.5))
    numbers, sizes = np.unique(shown.levels, return_counts=True)
    rows = [
        np.array_split(np.flatnonzero(shown.levels == n), -(-size // columns))
        for n, size in zip(numbers, sizes, strict=True)
    ]
    width = max(max((level[0].size for level in rows), default=0), 3) * pitch + _SPACE
    centres, bands, top = np.zeros((count, 2)), {}, 0.0
    for number, level in zip(numbers.tolist(), rows, strict=True):
        for index, row in enumerate(level):
            step = min((width - _SPACE) / row.size, 2 * pitch)
            centres[row, 0] = width / 2 + step * (np.arange(row.size) - (row.size - 1) / 2)
            centres[row, 1] = top + (index + 0.5) * (box[1] + gap)
        bands[number] = (top, top + len(level) * (box[1] + gap))
        top = bands[number][1]
    centres = centres[_untangle(centres, shown)]
    return GraphLayout(centres, _routes(centres, shown.ends, box, gap), bands, width, top)


def _untangle(places: Floats, shown: Subnetwork) -> Ints:
    """The place of each gene that keeps edges short, and so crossings few: the best of a few searches."""
    directed = adjacency(shown.ends, len(places)).toarray()
    np.fill_diagonal(directed, 0)
    joined = directed + directed.T
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    # The cost of each gene in each place, which favours edges that point down.
    lift = np.outer(directed.sum(axis=1) - directed.sum(axis=0), places[:, 1])
    random, found = stream(0, "layout"), []
    for _ in range(1 + _SEARCHED_GENES // max(len(places), 20)):
        place = np.empty(len(places), np.int64)
        place[np.lexsort((random.random(place.size), shown.levels))] = np.argsort(shown.levels, kind="stable")
        _swap_within_levels(place, shown.levels, joined, apart, lift)
        found.append(place)
    return min(
        found, key=lambda place: (directed * apart[np.ix_(place, place)]).sum() + lift[:, place].trace()
    )


def _swap_within_levels(place: Ints, levels: Ints, joined: Floats, apart: Floats, lift: Floats) -> None:
    for _ in range(_SWEEPS):
        before = place.copy()
        for gene, level in enumerate(levels):
            peers = np.flatnonzero(levels == level)
            mine, theirs = place[gene], place[peers]
            here, there = apart[mine, place], apart[np.ix_(theirs, place)]
            change = ((joined[gene] - joined[peers]) * (there - here)).sum(axis=1)
            change += 2 * joined[gene, peers] * here[peers]  # an edge between the two keeps its length
            change += lift[gene, theirs] - lift[gene, mine] + lift[peers, mine] - lift[peers, theirs]
            if change.min() < -1e-6:
                other = peers[change.argmin()]
                place[[gene, other]] = place[[other, gene]]
        if np.array_equal(before, place):
            return


def _routes(centres: Floats, ends: Ints, box: tuple[float, float], gap: float) -> list[Floats]:
    """Edges meet a box upright, on its top or bottom, and are upright wherever they cross a row."""
    heights, row_of = np.unique(centres[:, 1], return_inverse=True)
    lanes = [_lanes(np.sort(centres[row_of == row, 0]), box[0]) for row in range(heights.size)]
    # A stop is a stretch that edges share: (x, y, width), on a box's side or between two boxes.
    stops: dict[int, list[tuple[float, float, float]]] = {}
    for edge, (start, end) in enumerate(ends.T):
        (x0, y0), (x1, y1) = centres[start], centres[end]
        if start == end:
            continue
        down = int(np.sign(y1 - y0))
        leave, enter = (down, -down) if down else (np.sign(x0 - x1),) * 2  # opposite arcs on opposite sides
        stops[edge] = [(x0, y0 + leave * box[1] / 2, box[0] - 4)]
        for row in range(row_of[start] + down, row_of[end], down or 1):
            straight = x0 + (x1 - x0) * (heights[row] - y0) / (y1 - y0)
            x, room = lanes[row][np.argmin(abs(lanes[row][:, 0] - straight))]
            stops[edge].append((x, heights[row], room))
        stops[edge].append((x1, y1 + enter * box[1] / 2, box[0] - 4))
    points = _spread(stops)
    return [
        _loop(centres[start], box)
        if start == end
        else _arc(points[edge], centres[start, 1], gap)
        if row_of[start] == row_of[end]
        else _descent(points[edge], box[1])
        for edge, (start, end) in enumerate(ends.T)
    ]


def _lanes(xs: Floats, width: float) -> Floats:
    """The middle and the width of each free stretch of a row."""
    left = np.append(xs[0] - width / 2 - _SPACE, xs + width / 2 + LOOP_ROOM / 2)
    right = np.append(xs - width / 2, xs[-1] + width / 2 + _SPACE)
    return np.column_stack([(left + right) / 2, right - left - 4])


def _spread(stops: dict[int, list[tuple[float, float, float]]]) -> dict[int, Floats]:
    """Give the edges at each stop their own points, in the order of where they come from and go."""
    sharing = defaultdict(list)
    for edge, path in stops.items():
        for index, stop in enumerate(path):
            heading = sum(near[0] for near in path[max(index - 1, 0) : index + 2])
            sharing[stop].append((heading, edge, index))
    points = {edge: np.zeros((len(path), 2)) for edge, path in stops.items()}
    for (x, y, room), users in sharing.items():
        for rank, (_, edge, index) in enumerate(sorted(users)):
            points[edge][index] = x + min(room / len(users), 12) * (rank - (len(users) - 1) / 2), y
    return points


def _loop(centre: Floats, box: tuple[float, float]) -> Floats:
    reach, half = LOOP_ROOM * 4 / 3, box[1] / 2
    shape = np.array([(0, -0.6 * half), (reach, -1.8 * half), (reach, 0.5 * half), (0, 0.5 * half)])
    return centre + shape + (box[0] / 2, 0)


def _arc(points: Floats, row_height: float, gap: float) -> Floats:
    start, end = points
    rise = np.array([0, np.sign(start[1] - row_height) * min(20 + abs(end[0] - start[0]) / 10, 0.62 * gap)])
    return np.array([start, start + rise, end + rise, end])


def _descent(points: Floats, box_height: float) -> Floats:
    """Straight through each row on the way, and an S between rows."""
    half = np.array([0, np.sign(points[-1, 1] - points[0, 1]) * box_height / 2])
    corners = [points[0], *(point + side * half for point in points[1:-1] for side in (-1, 1)), points[-1]]
    route = [corners[0]]
    for end in corners[1:]:
        pull = np.array([0, 0.5 * (end[1] - route[-1][1])])
        route += [route[-1] + pull, end - pull, end]
    return np.array(route)
