"""The serial regulation in a list, and the data of its genes."""

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.network import Network
from grnfit.network.chain import ChainStage, chain_genes, chain_name, deepest_chain
from grnfit.reading.tables import Source
from grnfit.sem.moments import Moments, Profiles
from grnfit.sem.reading.data import MOST_GENES, read_covariance, read_profiles
from grnfit.sem.reading.labels import in_spelling_of, named_genes

MOST_SEARCHED_GENES = 100


def read_chain(
    network: Network,
    source: Source,
    n: int | None,
    names: "Source | None",
    regulator: str | None,
    stages: int | None,
) -> tuple[tuple[ChainStage, ...], Profiles | Moments]:
    """With `n`, the source is a covariance matrix. Only measured genes can be part of the chain."""
    top = None if regulator is None else network.find(in_spelling_of(network, regulator, names))

    def read(genes: tuple[str, ...]) -> Profiles | Moments:
        if n is None:
            return read_profiles(source, genes, names, skip_absent=True)
        return read_covariance(source, genes, n, names, skip_absent=True)

    # Reading a short list's genes first gives the best messages about a table that does not match it.
    data = read(network.genes) if len(network.genes) <= MOST_GENES and n is None else None
    measured = set(data.genes) if data else named_genes(source, network.genes, names)
    if not measured:
        read(network.genes)
    if top is not None and top not in measured:
        raise InputError(f"The regulator {top} is not in the data.")
    chain = deepest_chain(network.subnetwork(measured), MOST_SEARCHED_GENES, top, stages)
    if max(len(stage.targets) for stage in chain) < 2:
        raise InputError(
            f"No regulator of the chain {chain_name(chain)} has two measured "
            "targets, which a factor needs. Choose another with --regulator."
        )
    _note_unused(network, chain, measured, absent_noted=data is not None)
    genes = chain_genes(chain)
    if not isinstance(data, Profiles):
        return chain, read(genes)
    values = data.values[:, [data.genes.index(gene) for gene in genes]]
    used = np.asarray(~np.isnan(values).all(axis=1))
    if empty := [sample for sample, seen in zip(data.samples, used, strict=True) if not seen]:
        notices.warning(f"Profiles with no value for the chain's genes were left out: {listing(empty)}.")
    return chain, Profiles(genes, data.samples, values).take(np.flatnonzero(used))


def _note_unused(
    network: Network, chain: tuple[ChainStage, ...], measured: set[str], absent_noted: bool
) -> None:
    if not absent_noted and (absent := [gene for gene in network.genes if gene not in measured]):
        notices.warning(f"Genes that are not in the data were left out: {listing(absent)}.")
    used = {(stage.regulator, target) for stage in chain for target in stage.targets}
    if unused := [
        " -> ".join(edge) for edge in network.edges if measured.issuperset(edge) and edge not in used
    ]:
        notices.warning(
            f"Edges that are off the chain, or lead back up it, were left out: {listing(unused, 5)}."
        )
