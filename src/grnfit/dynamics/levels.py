"""A network's priority levels, and measures of its shape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from grnfit.dynamics.grnmap.stored import workbook_network
from grnfit.dynamics.result import Result, load
from grnfit.dynamics.saved import ARCHIVE
from grnfit.errors import InputError, listing, notices
from grnfit.network import Network, measures
from grnfit.network.levels import gene_levels
from grnfit.numerics import Floats, Ints, Names
from grnfit.options import given, takes
from grnfit.reading.networks import read_network
from grnfit.reading.options import NetworkLayout
from grnfit.reading.tables.sources import path_of
from grnfit.results import BaseResult, write_pictures
from grnfit.writing.csv_files import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PATH_WORK = 2_000_000_000  # regulators x (genes + edges)


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(BaseResult):
    """A network's priority levels, as `grnfit.levels` returns them. Tables are built when asked for."""

    kind = "levels"
    table_names, other_files = ("gene_levels", "level_counts", "measures"), ("levels.png",)

    network: Network
    weights: Floats | None = None  # of each edge, after a fit
    verdicts: Names | None = None
    associations: Names | None = None

    @property
    def summary(self) -> str:
        sizes = [f"{size:,}" for size in np.bincount(self.levels.level)[1:]]
        return (
            f"{len(self.network.genes):,} genes and {len(self.network.edges):,} edges. "
            f"Genes in each level: {listing(sizes, 12)}."
        )

    @cached_property
    def levels(self) -> pd.DataFrame:
        """The columns gene and level."""
        return pd.DataFrame(gene_levels(self.network).items(), columns=["gene", "level"])

    @cached_property
    def genes(self) -> pd.DataFrame:
        """Each gene's level, components, degrees and betweenness, and after a fit its strength."""
        count = len(self.network.genes)
        graph, (regulators, targets) = measures.adjacency(self._ends, count), self._ends
        table = self.levels.assign(
            strong_component=measures.components(graph, "strong"),
            weak_component=measures.components(graph, "weak"),
            in_degree=np.bincount(targets, minlength=count),
            out_degree=np.bincount(regulators, minlength=count),
            betweenness=np.nan,
        )
        if (work := np.unique(regulators).size * (count + targets.size)) <= _MOST_PATH_WORK:
            table["betweenness"] = measures.betweenness(graph)
        else:
            notices.warning(
                f"Betweenness is left empty: regulators x (genes + edges) is {work:,}, "
                f"and the limit is {_MOST_PATH_WORK:,}. `grnfit prep` can cut the network down."
            )
        if self.weights is not None:
            table["in_strength"] = np.bincount(targets, abs(self.weights), count)
            table["out_strength"] = np.bincount(regulators, abs(self.weights), count)
            table["strength"] = table.in_strength + table.out_strength
        return table

    @property
    def counts(self) -> pd.DataFrame:
        """Each level's genes, regulators and strongly connected components, and the edges into its genes."""
        return self.genes.groupby("level", as_index=False).agg(
            genes=("gene", "size"),
            regulators=("out_degree", np.count_nonzero),
            strong_components=("strong_component", "nunique"),
            edges_in=("in_degree", "sum"),
        )

    @property
    def measures(self) -> dict[str, int]:
        """Figures for the whole network."""
        return {
            "genes": len(self.network.genes),
            "edges": len(self.network.edges),
            "regulators": int(np.count_nonzero(self.genes.out_degree)),
            "levels": int(self.genes.level.max()),
            "strong_components": int(self.genes.strong_component.max()),
            "largest_strong_component": int((self.genes.strong_component == 1).sum()),
            "weak_components": int(self.genes.weak_component.max()),
            "scale_free_metric": measures.scale_free_metric(self._ends),
        }

    @cached_property
    def _ends(self) -> Ints:
        return measures.edge_ends(self.network)

    def plot(self) -> "Figure":
        from grnfit.page.network import network_figure
        from grnfit.page.style import edge_kinds

        if self.weights is None:
            return network_figure(self.network)
        # A workbook's weights come with no test, so their signs are no finding.
        untested = np.full(self.weights.size, "")
        said = (untested if names is None else names for names in (self.verdicts, self.associations))
        return network_figure(self.network, self.weights, edge_kinds(*said))

    def save(
        self, folder: str | PathLike[str], *, overwrite: bool = False, inputs: Iterable[Path] = ()
    ) -> None:
        """Write the tables and the picture. `inputs` are never replaced."""
        self._save(Path(folder), overwrite, inputs)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        whole = pd.DataFrame(self.measures.items(), columns=["measure", "value"])
        return dict(zip(self.table_names, (self.genes, self.counts, whole), strict=True))

    def _write_tables(self, folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            write_csv(table, folder / f"{name}.csv", rounded=["betweenness"])
        write_pictures(folder, {"levels.png": self.plot()})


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
