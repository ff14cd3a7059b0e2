"""Serial regulation: a chain of regulators, each a target of the one before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from grnfit.errors import InputError, listing
from grnfit.network.graph import Network

_MOST_CHAINS = 200_000  # with cycles, the longest is found only by trying them all

Targets = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class ChainStage:
    """A stage of a serial regulation: one regulator and its targets."""

    regulator: str
    targets: tuple[str, ...]  # by name; neither the regulator itself nor an earlier one


def chain_genes(stages: tuple[ChainStage, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(gene for stage in stages for gene in (stage.regulator, *stage.targets)))


def chain_name(stages: tuple[ChainStage, ...]) -> str:
    return " > ".join(stage.regulator for stage in stages)


def deepest_chain(
    network: Network, most_genes: int, regulator: str | None = None, most_stages: int | None = None
) -> tuple[ChainStage, ...]:
    """The chain with most stages; of several, that with most genes, and then the first by name."""
    found: dict[str, set[str]] = {}
    for source, target in network.edges:
        if source != target:
            found.setdefault(source, set()).add(target)
    targets = {source: frozenset(found[source]) for source in sorted(found)}
    if regulator is not None and regulator not in targets:
        raise InputError(f"{regulator} has no measured target. Choose from: {listing(targets)}.")
    if not targets:
        raise InputError("No regulator has a measured target other than itself.")
    tops = list(targets) if regulator is None else [regulator]
    chains = list(islice(_chains(targets, tops, most_stages or len(targets), most_genes), _MOST_CHAINS + 1))
    advice = (
        "Name the first regulator with --regulator, and the length of the chain with --stages; "
        "or give a list of only the edges that interest you."
    )
    if len(chains) > _MOST_CHAINS:
        raise InputError(f"The network has over {_MOST_CHAINS:,} chains of regulators. {advice}")
    if large := next((chain for chain, size in chains if size > most_genes), None):
        raise InputError(
            f"The chain {' > '.join(large)} has {dict(chains)[large]:,} measured genes with its targets, "
            f"and the search takes at most {most_genes}. {advice}"
        )
    best = min(chains, key=lambda pair: (-len(pair[0]), -pair[1], pair[0]))[0]
    return tuple(
        ChainStage(gene, tuple(sorted(targets[gene] - set(best[:at])))) for at, gene in enumerate(best)
    )


def _chains(
    targets: Targets, tops: list[str], most_stages: int, most_genes: int
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Each chain and its number of genes, up to the first that has too many."""
    below = {source: sorted(genes & targets.keys()) for source, genes in targets.items()}
    pending: list[tuple[tuple[str, ...], frozenset[str]]] = [((top,), targets[top] | {top}) for top in tops]
    while pending:
        chain, genes = pending.pop()
        yield chain, len(genes)
        if len(genes) > most_genes:
            return
        if len(chain) < most_stages:
            pending += [
                ((*chain, gene), genes | targets[gene])
                for gene in below[chain[-1]]
                if gene not in chain and not targets[gene].issubset(chain)
            ]
