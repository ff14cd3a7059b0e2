"""Labels of a table: the genes that it has, and the experiment that each sample is from."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.network import Network
from grnfit.numerics import Ints
from grnfit.reading.headings import GENE
from grnfit.reading.names import name_key
from grnfit.reading.tables import Source, Table, read_table, words
from grnfit.sem.reading.data import GeneIndex, expression_table

_NUMBERED = re.compile(r"(.+)_\d+")
_FEWEST_EXPERIMENTS = 3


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
