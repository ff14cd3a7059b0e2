"""Samples or cells with no design, as one matrix under the network's names."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from grnfit.errors import Faults, InputError, listing
from grnfit.expression.scales import LOG2, LOG2_RATIO, Scale
from grnfit.network import Network
from grnfit.numerics import Ints
from grnfit.reading.expression.annotated import is_anndata, log_base, open_anndata
from grnfit.reading.expression.bands import Bands
from grnfit.reading.expression.blocks import BlockMatrix, like
from grnfit.reading.expression.datasets import open_expression
from grnfit.reading.expression.merge import LARGEST_LOG2, refuse_statistics
from grnfit.reading.expression.samples import describing_columns
from grnfit.reading.expression.wide import WideTable, first_names, read_unlisted
from grnfit.reading.gene_labels import naming_column
from grnfit.reading.headings import BATCH, GENE, REPLICATE, SAMPLE, TIME, requesting
from grnfit.reading.names import exact_key, namesakes, repeats
from grnfit.reading.naming import NameResolver, probe_means, read_aliases, recogniser
from grnfit.reading.networks import Signs, read_edges, signs_of
from grnfit.reading.options import MatrixInputs
from grnfit.reading.tables import Request
from grnfit.tasks import Runner

_LARGEST_MEAN_RATIO = 2.0  # root mean square, over genes; their mean log2 levels differ by more


@contextmanager
def open_matrix(
    network: Any, expression: Any, options: MatrixInputs, runner: Runner
) -> Iterator[tuple[Network, Signs, BlockMatrix, Scale]]:
    with ExitStack() as stack:
        yield _read(network, expression, options, runner, stack)


def _read(
    network: Any, expression: Any, options: MatrixInputs, runner: Runner, stack: ExitStack
) -> tuple[Network, Signs, BlockMatrix, Scale]:
    faults, scale, layer = Faults(), options["scale"], options["layer"]
    counted = bool(scale and Scale.named(scale).counted)
    with requesting(options["column"]) as request:
        listed = read_edges(network, options["orientation"], request)
        aliases = read_aliases(options["names"], request)
        knows = recogniser(aliases, [gene for one in (listed, *listed.others) for gene in one.genes])
        if not is_anndata(expression):
            request = replace(
                request, genes=tuple(listed.genes), knows=knows, needs_times=False, counted=counted
            )
            samples, genes, values, log1p = *_table(expression, layer, scale, request, faults), None
            matrix = BlockMatrix(Bands("The expression input", values), samples, genes)
        else:
            matrix, _, log1p = stack.enter_context(open_anndata("The AnnData", expression, layer))
            samples, genes = matrix.samples, list(map(str, matrix.genes))
            if twice := [genes[at] for at in repeats(genes, exact_key) if knows(genes[at])]:
                faults.add(f"The AnnData has {listing(twice)} more than once. Call var_names_make_unique().")
        listed = listed.fitting(recogniser(aliases, genes)) if listed.others else listed
        graph = network if isinstance(network, Network) else listed.network
        naming = NameResolver(aliases, faults, graph, namesakes(genes))
        graph, genes = naming.network(graph), naming.rename(genes, "the expression data")
        signs = signs_of(listed, graph, naming, asked=False)
        if not len(samples) or not genes:
            faults.add("The expression data hold no values. Give named genes, and named columns of numbers.")
        faults.raise_if_any()
    matrix = _one_column_each(genes, replace(matrix, runner=runner), counted)
    logged = log_base(matrix.name, matrix.summary, log1p, scale)
    return graph, signs, matrix, _scale(matrix, scale or (logged and LOG2))


def _table(
    source: Any, layer: str | None, scale: str | None, request: Request, faults: Faults
) -> tuple[pd.Index, list[str], Any]:
    """The genes may head the rows or the columns."""
    if isinstance(source, pd.Series):
        source = source.to_frame("values" if source.name is None else source.name)
    table = open_expression(source, "expression", request, layer, scale).table
    refuse_statistics(table)
    corners = *GENE.headings(request), *SAMPLE.headings(request)
    # The lone heading of a single sample is no title.
    is_lone = table.width == 2 and np.isfinite(table.numbers[1:2, 1]).any()
    table = (table if is_lone else table.untitled(corners)).headed()
    table = table.with_corner() if table.lacks_corner and table.is_text(0) else table
    gene = naming_column(table)
    wide = WideTable.by_genes(table, first_names(table) if gene is None else gene)
    if wide.row_per_sample:
        about = [at for role in (SAMPLE, GENE, TIME, REPLICATE, BATCH) for at in role.columns(table)]
        idle = [at for at, heading in enumerate(table.headings) if not heading or table.is_text(at)]
        idle += [at for at in (*about, *describing_columns(table)) if at is not None]
        idle = [at for at in idle if not request.knows(table.headings[at])]
        label = next((at for at in (*SAMPLE.columns(table), 0) if at in idle), None)
        wide = WideTable(table, True, label, sorted({*wide.measured} - {*idle}))
    elif gene is None and request.knows(table.headings[0]):
        faults.add(
            f"{table.name} starts with the gene {table.headings[0]}. Add a header that names the samples."
        )
    wide, genes, values = read_unlisted(wide, {wide.label}, faults, takes_sheet=False)
    samples = pd.Index([name or str(at) for at, name in enumerate(wide.samples, 1)], name="sample")
    if isinstance(source, pd.DataFrame) and not wide.row_per_sample:
        samples = source.columns[table.column_numbers[wide.measured] - 1]
    elif isinstance(source, pd.DataFrame) and (wide.label is None or table.column_numbers[wide.label] < 1):
        samples = source.index[table.row_numbers - 1]
    return samples, genes, values.T


def _one_column_each(genes: list[str], matrix: BlockMatrix, summed: bool) -> BlockMatrix:
    """With the sum of each gene's counts, or the mean of the values that its probes have."""
    distinct = probe_means(genes, [], summed=summed)[0]
    if len(distinct) == len(genes):
        return replace(matrix, genes=distinct)
    _ = matrix.summary  # a mean would hide a code for missing values
    codes = pd.Index(distinct).get_indexer(genes)
    probes = sparse.csr_array((np.ones(codes.size), (np.arange(codes.size), codes)))
    step = partial(_sums, probes) if summed else partial(_means, probes, np.bincount(codes))
    return replace(matrix, genes=distinct).then(step)


def _sums(probes: sparse.csr_array, rows: slice, block: sparse.csr_array) -> sparse.csr_array:
    return block @ probes


def _means(probes: sparse.csr_array, sizes: Ints, rows: slice, block: sparse.csr_array) -> sparse.csr_array:
    gaps = like(block, np.isnan(block.data).astype(float))
    block.data[gaps.data > 0] = 0.0
    block, gaps = block @ probes, gaps @ probes
    block.data /= sizes[block.indices]
    # The mean of n - k probes is 1 + k / (n - k) times that of n, of which k were taken as 0.
    seen = sizes[gaps.indices] - gaps.data
    gaps.data /= np.where(seen > 0, seen, np.nan)
    return block + block.multiply(gaps)


def _scale(matrix: BlockMatrix, stated: Any) -> Scale:
    """With none stated, the values are log2 ratios, and must look it."""
    scale, values = Scale.named(stated or LOG2_RATIO), matrix.summary
    largest, negative = max(values.largest, -values.least), values.negative / max(values.stored, 1)
    problem = None
    if np.isinf(largest) or (scale.logged and largest > LARGEST_LOG2):
        problem = f"one is as large as {largest:g}"
    elif not scale.logged and negative > (0 if scale.counted else 1 / 4):
        problem = f"{values.negative:,} are negative"
    elif not stated:
        means = matrix.moments.sums / len(matrix.samples)
        if negative < 1 / 10 or np.mean(means**2) > _LARGEST_MEAN_RATIO**2:
            problem = "few or none are negative" if negative < 1 / 10 else "the genes' means are far from 0"
    if problem:
        raise InputError(
            f"The values do not look like {scale.words}: {problem}. Correct them, or say what they are with "
            "--scale counts, linear, log2 (for levels in logarithms of any base) or log2-ratio."
        )
    return scale
