"""GraphML, as Cytoscape, GRNsight, yEd, igraph and NetworkX write it."""

import io
from xml.etree import ElementTree

from grnfit.errors import InputError, listing

_NAME_ATTRIBUTES = ("name", "shared name", "label")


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
