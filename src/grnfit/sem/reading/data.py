"""The data of a model's genes or of a chain's: expression profiles, or a labelled covariance matrix."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.network import Network
from grnfit.network.chain import ChainStage, chain_genes, chain_name, deepest_chain
from grnfit.numerics import Ints
from grnfit.reading.expression.datasets import open_expression
from grnfit.reading.expression.wide import WideTable
from grnfit.reading.gene_labels import count_known
from grnfit.reading.headings import GENE
from grnfit.reading.names import name_key, positions
from grnfit.reading.naming import NameResolver, probe_means, read_aliases
from grnfit.reading.tables import NO_REQUEST, Request, Source, Table, read_table, words
from grnfit.sem.moments import Moments, ProfileMatrix

MOST_GENES = 500
_SUMMARIES = ("total", "sum", "mean", "average", "median", "stdev")
_ASYMMETRY = 1e-4  # as a correlation
_NUMBERED = re.compile(r"(.+)_\d+")
_FEWEST_EXPERIMENTS = 3
MOST_SEARCHED_GENES = 100


class GeneIndex:
    """An index of a model's genes among the labels of a table."""

    def __init__(self, genes: Sequence[str], names: "Source | None", skip_absent: bool = False) -> None:
        self.genes, self.faults, self._skip_absent = tuple(genes), Faults(), skip_absent
        self.naming = NameResolver(read_aliases(names), self.faults, Network.from_edges((), genes))

    def places(self, labels: Sequence[str], where: str, once: bool = False) -> dict[str, list[int]]:
        """The positions of each gene that is there. Unless `once`, it may be there under several names."""
        present = positions(self.naming.rename(labels, where))
        found = {gene: present.get(gene, []) for gene in self.genes}
        absent = [gene for gene, places in found.items() if not places]
        if len(absent) == len(found):
            raise InputError(
                *self.faults.found,
                f"None of the genes ({listing(self.genes, 3)}) is named in {where}, which has "
                f"{listing(filter(None, labels), 3)}. Use the same names in both, or map them with --names.",
            )
        if absent and self._skip_absent:
            notices.warning(f"Genes that are not in {where} were left out: {listing(absent)}.")
        elif absent:
            unused = [label for label in labels if label not in found]
            for gene in absent[:20]:
                self.faults.add(f"{gene} is not in {where}.{suggestion(gene, unused)}")
            if absent[20:]:
                self.faults.add(f"Nor are {listing(absent[20:])}.")
        found = {gene: places for gene, places in found.items() if places}
        if len(found) > MOST_GENES:
            raise InputError(f"The model has {len(found):,} genes, and the limit is {MOST_GENES}.")
        for gene, places in found.items():
            if len(places) > (1 if once else len({name_key(labels[at]) for at in places})):
                self.faults.add(f"{where} has {gene} {len(places)} times. Keep one.")
        return found


def read_data(
    source: Source, genes: Sequence[str], n: int | None, names: "Source | None", wishart: bool = False
) -> ProfileMatrix | Moments:
    """With `n`, the source is a covariance matrix."""
    if n is None:
        return read_profiles(source, genes, names)
    return read_covariance(source, genes, n, names, wishart=wishart)


def expression_table(source: Source, request: Request = NO_REQUEST) -> Table:
    return open_expression(source, "expression", request).table.untitled()


def read_profiles(
    source: Source, genes: Sequence[str], names: "Source | None" = None, *, skip_absent: bool = False
) -> ProfileMatrix:
    """These genes' values. Where their names stand tells which way round the table is."""
    index = GeneIndex(genes, names, skip_absent)
    wide = _oriented(expression_table(source, Request(genes=index.genes, knows=index.naming.knows)).headed())
    table, places = wide.table, index.places(wide.genes, wide.table.name)
    if not wide.row_per_sample:
        table.leave_out_all_but({wide.label, *wide.measured}, index.faults)
    block = wide.take([at for group in places.values() for at in group], genes=True).values(index.faults)
    index.faults.raise_if_any()
    values = probe_means([gene for gene, group in places.items() for _ in group], [block])[1][0].T
    is_unnamed = wide.row_per_sample and wide.label is None
    samples = list(map(table.line, range(len(table)))) if is_unnamed else wide.samples
    used = np.asarray(~np.isnan(values).all(axis=1))
    if not used.all():
        empty = listing(samples[at] for at in np.flatnonzero(~used))
        notices.warning(f"{table.name}: profiles with no value for these genes were left out: {empty}.")
    if summaries := [at for at, sample in enumerate(samples) if sample.casefold() in _SUMMARIES]:
        used[summaries] = False
        notices.warning(f"{table.name}: left out as summaries: {listing(samples[at] for at in summaries)}.")
    return ProfileMatrix(tuple(places), tuple(samples), values).take(np.flatnonzero(used))


def _oriented(table: Table) -> WideTable:
    """Any column of text may hold the genes' names, and any heading may be that of a model's variable."""
    if table.lacks_corner and table.has_numbers(-1) and table.filled[:, -1].mean() > 0.5:
        table = table.with_corner()
    counts = {at: count_known(table, at) for at in range(table.width) if not at or not table.has_numbers(at)}
    label, knows = max(counts, key=counts.__getitem__), table.request.knows
    if sum(map(knows, table.headings)) == counts[label] > 1:
        raise InputError(
            f"{table.name} names the genes in both its rows and its columns. If it is a covariance matrix, "
            "give it with --cov and --n."
        )
    wide = WideTable.by_genes(table, label if counts[label] or not table.has_numbers(0) else None)
    if wide.row_per_sample:
        return replace(wide, label=None if table.has_numbers(0) or knows(table.headings[0]) else 0)
    if knows(table.headings[label]):
        raise InputError(f"{table.name} starts with a gene. Add a first row that names the samples.")
    # Numbers before the names are no samples, unless the names come last.
    measured = list(filter(table.has_numbers, wide.measured))
    return replace(wide, measured=[at for at in measured if at > label] or measured)


def read_covariance(
    source: Source,
    genes: Sequence[str],
    n: int,
    names: "Source | None" = None,
    *,
    wishart: bool = False,
    skip_absent: bool = False,
) -> Moments:
    """These genes' part of a full or triangular matrix, whose divisor is taken to be N - 1."""
    table, index = read_table(source, "covariance"), GeneIndex(genes, names, skip_absent)
    # A lower triangle's first rows are short, so the header is the first row with several cells.
    body = _square(table.starting_at(int(np.argmax(table.filled.sum(axis=1) > 1))))
    places = index.places(body.headings, table.name, once=True)
    at = [group[0] for group in places.values()]
    part = body.rows(at).columns(at)
    values = part.values(index.faults)
    index.faults.raise_if_any()
    filled = np.where(np.isnan(values), values.T, values)
    part.report(index.faults, np.argwhere(np.tril(np.isnan(filled))), "a covariance is needed here.")
    scale = np.sqrt(np.abs(np.outer(filled.diagonal(), filled.diagonal())))
    unequal = np.argwhere(np.tril(np.abs(filled - filled.T) > _ASYMMETRY * scale))
    problem = "{cell} differs from its mirror image across the diagonal. Correct one, or give one triangle."
    part.report(index.faults, unequal, problem)
    if not len(at) < n <= 10**9 or n != int(n):
        index.faults.add(f"--n is {n}. Give the number of profiles, which must exceed the {len(at)} genes.")
    index.faults.raise_if_any()
    if np.allclose(filled.diagonal(), 1):
        notices.warning(f"{table.name} holds correlations, so standard errors are only approximate.")
    return Moments.from_sample(tuple(places), (filled + filled.T) / 2, int(n), wishart)


def _square(table: Table) -> Table:
    """The cells of the matrix, with its rows in the order of its columns."""
    body = table.headed()
    labelled = body.width == len(body) + 1
    if labelled and body.has_numbers(0) and not body.has_numbers(-1):  # the names stand on the right
        body = body.columns(np.roll(np.arange(body.width), 1))
    if body.lacks_corner and labelled:
        body = body.with_corner()
    if not labelled:
        if body.width != len(body) or not body.has_numbers(0):
            raise InputError(
                f"{table.name} is not a square matrix under a row of gene names: it has {len(body):,} rows "
                f"and {body.width:,} columns. If it holds profiles, give it in place of --cov and --n."
            )
        return body
    labels, body = body.column(0), body.columns(slice(1, None))
    rows = {name_key(label): at for at, label in enumerate(labels)}
    if lacking := [heading for heading in body.headings if name_key(heading) not in rows]:
        raise InputError(f"{table.name} has a column but no row for {listing(lacking)}. Name both alike.")
    return body.rows([rows[name_key(heading)] for heading in body.headings])


def named_genes(source: Source, genes: Sequence[str], names: "Source | None") -> set[str]:
    """Those of these genes that label a row or a column."""
    table, naming = expression_table(source), GeneIndex(genes, names).naming
    labels = table.row(0) + [cell for column in range(min(table.width, 3)) for cell in table.column(column)]
    known = list(filter(naming.knows, dict.fromkeys(labels)))
    return set(naming.rename(known, table.name)).intersection(genes)


def in_spelling_of(network: Network, gene: str, names: "Source | None") -> str:
    """The network's name for a gene that the user may call by an alias."""
    if gene in network.genes:
        return gene
    index = GeneIndex(network.genes, names)
    (name,) = index.naming.rename([gene], "--regulator")
    if name not in network.genes:
        index.faults.raise_if_any()
    return name


def all_genes(source: Source, square: bool) -> list[str]:
    """The labels of a table's genes, where no list says which they are."""
    body = expression_table(source).headed()
    labelled = not body.has_numbers(0)
    corner = words(body.headings[0])
    has_corner = (labelled or corner in ("", "id", "sample")) and bool(body.headings[-1])
    across = list(filter(None, body.headings[has_corner:]))
    if square or not labelled:
        return across
    says_genes = GENE.fits(corner, body.request) and corner not in ("id", "name")
    in_rows = says_genes or len(body) < len(across)
    if not says_genes:
        notices.warning(f"The {'rows' if in_rows else 'columns'} were taken as the genes, being the fewer.")
    return list(filter(None, body.column(0))) if in_rows else across


def read_experiments(source: "Source | None", samples: Sequence[str]) -> Ints:
    """A number for each sample's experiment: from a table, or else from names such as GSE12_3."""
    if source is not None:
        experiments = _listed(read_table(source, "experiments").untitled().headed(), samples)
    elif all(matches := [_NUMBERED.fullmatch(sample) for sample in samples]):
        experiments = [match[1] for match in matches if match]
        notices.warning(
            f"Experiments were read from the samples' names: {listing(dict.fromkeys(experiments), 3)}."
        )
    else:
        raise InputError(
            "Arrays of one experiment are alike, so whole experiments are held out. Give --experiments, "
            "a table with the columns sample and experiment."
        )
    codes, distinct = pd.factorize(np.array(experiments), sort=True)
    if len(distinct) < _FEWEST_EXPERIMENTS:
        raise InputError(
            f"At least {_FEWEST_EXPERIMENTS} experiments are needed, and the samples come from "
            f"{listing(distinct)} alone. Give --experiments a table with the columns sample and experiment."
        )
    return codes


def _listed(table: Table, samples: Sequence[str]) -> list[str]:
    sample, experiment = table.find_column(("sample", "array")), table.find_column(("experiment", "series"))
    if sample is None or experiment is None:
        raise InputError(f"{table.name} needs the columns sample and experiment.")
    faults, known = Faults(), dict[str, str]()
    pairs = zip(
        table.names(sample, faults, "sample"), table.names(experiment, faults, "experiment"), strict=True
    )
    for name, group in pairs:
        if known.setdefault(name_key(name), name_key(group)) != name_key(group):
            faults.add(f"{table.name} puts {name} in two experiments. Keep one.")
    if absent := [name for name in samples if name_key(name) not in known]:
        faults.add(f"{table.name} has no row for these samples: {listing(absent)}.")
    faults.raise_if_any()
    return [known[name_key(name)] for name in samples]


def read_chain(
    network: Network,
    source: Source,
    n: int | None,
    names: "Source | None",
    regulator: str | None,
    stages: int | None,
) -> tuple[tuple[ChainStage, ...], ProfileMatrix | Moments]:
    """With `n`, the source is a covariance matrix. Only measured genes can be part of the chain."""
    top = None if regulator is None else network.find(in_spelling_of(network, regulator, names))

    def read(genes: tuple[str, ...]) -> ProfileMatrix | Moments:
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
    if not isinstance(data, ProfileMatrix):
        return chain, read(genes)
    values = data.values[:, [data.genes.index(gene) for gene in genes]]
    used = np.asarray(~np.isnan(values).all(axis=1))
    if empty := [sample for sample, seen in zip(data.samples, used, strict=True) if not seen]:
        notices.warning(f"Profiles with no value for the chain's genes were left out: {listing(empty)}.")
    return chain, ProfileMatrix(genes, data.samples, values).take(np.flatnonzero(used))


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
