"""A network with a whole experiment's data. `read_study` would keep only the network's genes."""

from dataclasses import dataclass
from pathlib import Path

from grnfit.errors import Faults
from grnfit.expression import Expression, Scale
from grnfit.network import Network
from grnfit.reading.aliases import Aliases, read_aliases
from grnfit.reading.expression import Deletions, Sources
from grnfit.reading.expression.merge import each_source
from grnfit.reading.matrices import Orientation
from grnfit.reading.naming import Naming
from grnfit.reading.networks import read_network
from grnfit.reading.study import time_courses
from grnfit.reading.tables import Source
from grnfit.reading.tables.sources import path_of


@dataclass(frozen=True, eq=False)
class Experiment:
    network: Network
    expression: Expression  # every gene; those of the network in its spelling
    files: tuple[Path, ...]


def read_experiment(
    network: "Source | Network",
    expression: "Sources | Expression",
    *,
    samples: "Source | None" = None,
    names: "Source | None" = None,
    scale: Scale | None = None,
    deleted: Deletions | None = None,
    layer: str | None = None,
    orientation: Orientation | None = None,
    series_are_replicates: bool = False,
) -> Experiment:
    faults, aliases = Faults(), Aliases()
    with faults.collecting():
        graph = read_network(network, orientation=orientation)
    data = time_courses(expression, samples, layer, series_are_replicates, deleted, None, scale, faults)
    if expression is None:
        faults.add("Give --expression as well as the network.")
    with faults.collecting():
        aliases = read_aliases(names)
    faults.raise_if_any()
    assert data

    naming = Naming(aliases, faults, graph)
    graph, data = naming.network(graph), naming.expression(data)
    faults.raise_if_any()
    paths = map(path_of, [network, *each_source(expression), samples, names])
    return Experiment(graph, data, tuple(dict.fromkeys(filter(None, paths))))
