"""Networks that are no tables: SIF (`source relation target [more targets]`), GMT gene sets, and GraphML."""

import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.reading.edges import is_passive
from grnfit.reading.tables import MOST_FAULTS, parse_number, words
from grnfit.reading.tables.delimited import SAMPLE_LINES
from grnfit.writing.csv_files import unprotect

_RELATION = re.compile(
    r"p[dpr]|(activat|repress|inhibit|regulat|interact|control|induc|bind)[a-z _-]*|[-+]|-+[>|]|<-+", re.I
)
_HEADINGS = {"source", "target", "regulator", "from"}  # a file with a header is a table
_DESCRIPTION = re.compile(r"|na|none|https?:.*|.+ .+", re.I)
_SOURCE, _SCORE = re.compile(r"( (?!\()|_(?=[A-Z]{3})).*"), re.compile(r",\d+\.\d*$")
_NAME_ATTRIBUTES = ("name", "shared name", "label")


def is_sif(path: Path, lines: list[str]) -> bool:
    """Whether the middle cells are relations, where an edge list has its targets."""
    rows = [cells for _, cells in _rows(lines[:SAMPLE_LINES])]
    edges = [cells for cells in rows if len(cells) > 2]
    if not edges or not _HEADINGS.isdisjoint(words(edges[0][0]).split()):
        return False
    if re.search(r";|,(?!\d)", edges[0][0]):
        return False  # a table with spaces in its cells
    named, further = ".sif" in map(str.casefold, path.suffixes), [cells[3:] for cells in edges]
    if any(_is_number(cell) and not cell.isdecimal() for cells in further for cell in cells):
        return False  # scores
    if not named and further[0] and len(set(map(len, further))) == 1 and len(edges) > 1:
        sources = {cells[0] for cells in edges}
        if len(sources) < len(edges) or any(_is_number(cells[-1]) for cells in further):
            return False  # a row for each edge, with further columns
    if all(_RELATION.fullmatch(cells[1]) for cells in edges):
        return True
    if named:
        # Weights, or the cells of a matrix, are not all whole numbers above 1, as numbered genes are.
        third = [cells[2] for cells in edges]
        return not all(map(_is_number, third[-3:])) or all(
            cell.isdecimal() and int(cell) > 1 for cell in third
        )
    return all(
        _RELATION.fullmatch(cells[1]) or (_is_number(cells[1]) and not _is_number(cells[2]))
        for cells in edges
    )


def read_sif(
    name: str, lines: list[str], faults: Faults
) -> tuple[list[str], list[tuple[str, str]], list[str]]:
    """The genes in order of mention, the edges, and the relation of each."""
    genes: list[str] = []
    edges: list[tuple[str, str]] = []
    relations: list[str] = []
    short = []
    for number, cells in _rows(lines):
        source, *targets = map(unprotect, [cells[0], *cells[2:]])
        if len(cells) == 2:
            short.append(number)
        genes += [source, *targets]
        edges += [(source, target) for target in targets]
        relations += cells[1:2] * len(targets)
    for number in short[:MOST_FAULTS]:
        faults.add(
            f"{name}, line {number}: a SIF line needs a source, a relation and a target, as in A pd B."
        )
    if passive := sorted(filter(is_passive, set(relations))):
        faults.add(f"{name}: the relation {listing(passive)} puts the target first. Put the regulator first.")
    if "pp" in relations:
        notices.warning(
            f"{name}: the relation pp has no direction. The first gene was taken as the regulator."
        )
    return genes, edges, relations


def is_gmt(path: Path, lines: list[str]) -> bool:
    """Whether each line is a set: its name, a description, and any number of genes."""
    rows = [line.rstrip().split("\t") for line in lines[:SAMPLE_LINES] if line.strip()]
    if ".gmt" in map(str.casefold, path.suffixes):
        return any(len(cells) > 2 for cells in rows)
    ragged = len({len(cells) for cells in rows[1:]}) > 1 and len({cells[0] for cells in rows}) == len(rows)
    return ragged and all(len(cells) > 2 and _DESCRIPTION.fullmatch(cells[1]) for cells in rows)


def read_gmt(name: str, lines: list[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """Libraries name a set after its regulator and its source, as in `SOX2_ENCODE` or `SOX2 ChIP-Seq`."""
    edges, shortened = [], []
    for line in filter(str.strip, lines):
        label, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
        regulator = unprotect(_SOURCE.sub("", label))
        shortened += [f"{label} as {regulator}"] * (regulator != unprotect(label))
        edges += [(regulator, unprotect(_SCORE.sub("", cell))) for cell in cells[1:] if cell]
    if shortened:
        notices.warning(f"{name}: sets were taken as their regulators: {listing(shortened, 3)}.")
    return [gene for edge in edges for gene in edge], edges


def _rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """A tab anywhere makes tabs the only separator, so that names may hold spaces."""
    separator = "\t" if any("\t" in line.strip() for line in lines) else None
    for number, line in enumerate(lines, start=1):
        cells = [name for cell in line.split(separator) if (name := cell.strip().strip('"'))]
        if cells and not cells[0].startswith("#"):
            yield number, cells


def _is_number(cell: str) -> bool:
    return math.isfinite(parse_number(cell))


def is_graphml(content: bytes) -> bool:
    return b"<graphml" in content[:10_000]


def read_graphml(name: str, content: bytes) -> tuple[list[str], list[tuple[str, str]], bool]:
    """The genes, the edges as (source, target), and whether those are directed.

    Not through NetworkX, which forgets the order of edges and which end of an undirected one is which.
    """
    keys: dict[str | None, str] = {}
    genes: dict[str, str] = {}
    ends: list[tuple[str, str]] = []
    directions, default = set(), ""
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(content)):
            tag = element.tag.rpartition("}")[2]
            if tag == "key":
                keys[element.get("id")] = element.get("attr.name", "").casefold()
            elif tag == "node":
                genes[element.attrib["id"]] = _gene(element, keys)
                element.clear()
            elif tag == "edge":
                ends.append((element.attrib["source"], element.attrib["target"]))
                directions.add(element.get("directed"))
                element.clear()
            elif tag == "graph":
                default = "false" if element.get("edgedefault") == "undirected" else "true"
            elif tag == "hyperedge":
                raise ValueError("a hyperedge has no regulator and target")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        problem = f"a node or an edge lacks its {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{name} cannot be read as GraphML ({problem}). Export it again.") from error
    if unknown := dict.fromkeys(node for edge in ends for node in edge if node not in genes):
        raise InputError(
            f"{name}: edges end at nodes that it does not declare: {listing(unknown)}. Add them."
        )
    directed = all((direction or default) in ("true", "1") for direction in directions)
    return list(genes.values()), [(genes[source], genes[target]) for source, target in ends], directed


def _gene(node: ElementTree.Element, keys: dict[str | None, str]) -> str:
    data = {keys.get(item.get("key")): item.text for item in node.iterfind("{*}data")}
    names = [*map(data.get, _NAME_ATTRIBUTES), node.findtext("{*}data//{*}NodeLabel")]
    return next((name.strip() for name in names if name and name.strip()), node.attrib["id"])
