"""`grnfit.levels`: the hierarchy of a network, from whatever holds one."""

from typing import Any, Unpack

from grnfit.dynamics.grnmap.stored import workbook_network
from grnfit.dynamics.levels.result import Hierarchy
from grnfit.dynamics.result import Result, load
from grnfit.dynamics.saved import ARCHIVE
from grnfit.errors import InputError, listing, notices
from grnfit.network import Network
from grnfit.options import given, takes
from grnfit.reading.networks import read_network
from grnfit.reading.options import NetworkLayout
from grnfit.reading.tables.sources import path_of


@takes(NetworkLayout)
def levels(source: Any, **options: Unpack[NetworkLayout]) -> Hierarchy:
    """The priority levels of a network, in which no gene has a regulator in a later level.

    Args:
        source: A network's file or data frame, a `Network`, a GRNmap workbook, or a `Result` or its folder.
    """
    path = path_of(source)
    if path and (path.is_dir() or path.name == ARCHIVE):
        source = load(path)
    if isinstance(source, Result):
        edges = source.edges.set_index(["regulator", "target"]).loc[list(source.network.edges)]
        said = edges.verdict.to_numpy(str), edges.association.to_numpy(str)
        found = Hierarchy(source.network, edges.weight.to_numpy(), *said)
        if not source.converged:
            notices.warning("This fit did not converge, so its strengths may be far off.")
    elif isinstance(source, Network):
        found = Hierarchy(source)
    elif path and (stored := workbook_network(path)):
        found = Hierarchy(*stored)
    else:
        return Hierarchy(read_network(source, **options))
    if unused := given(NetworkLayout, options):
        raise InputError(f"These edges have their direction, so leave out: {listing(unused)}.")
    return found
