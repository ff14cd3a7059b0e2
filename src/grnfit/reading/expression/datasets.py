"""Sources of expression data, each opened as a plain table: AnnData, GEO, HTSeq and STAR."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from grnfit.errors import Faults, InputError, listing
from grnfit.reading.expression import annotated
from grnfit.reading.expression.samples import states_design
from grnfit.reading.tables import NO_REQUEST, Request, Table, path_of, read_frame, read_table

_STAR_SUMMARIES = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_STRANDS = ("unstranded", "forward", "reverse")
_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_DESCRIBING = ("!Sample_characteristics", "!Sample_source_name", "!Sample_label_ch")
SECOND_CHANNEL = " (channel 2)"


def counter_of(table: Table) -> str | None:
    """The program that wrote this table for a single sample, with no header, if one did."""
    if table.width == 1 + len(_STRANDS) and table.cell(0, 0) == _STAR_SUMMARIES[0]:
        return "STAR"
    is_htseq = table.width == 2 and table.cell(len(table) - 1, 0).startswith("__")
    return "HTSeq" if is_htseq and np.isfinite(table.numbers[0, 1]) else None


def read_counter(table: Table, path: Path, layer: str | None) -> Table:
    """Without the summary lines, and headed by the file's name."""
    import pandas as pd

    column = 1
    if counter_of(table) == "STAR":
        if layer not in _STRANDS:
            totals = np.nansum(table.numbers[len(_STAR_SUMMARIES) :, 1:], axis=0)
            found = listing(f"{strand} {total:,.0f}" for strand, total in zip(_STRANDS, totals, strict=True))
            raise InputError(
                f"{table.name} is STAR's, with counts for each kind of strand ({found}). Say which your "
                "library is with --layer unstranded, forward or reverse."
            )
        column += _STRANDS.index(layer)
    elif layer:
        raise InputError(f"{table.name} has one column of counts, so leave out --layer.")
    genes, faults = table.column(0), Faults()
    rows = [row for row, gene in enumerate(genes) if not gene.startswith(("__", *_STAR_SUMMARIES))]
    counts = table.rows(rows).columns([column]).values(faults)
    faults.raise_if_any()
    sample = Path(path.name.removesuffix(".gz").replace("ReadsPerGene.out", "")).stem.strip("._")
    names = pd.Index([genes[row] for row in rows], name="gene")
    return read_frame(table.name, pd.DataFrame(counts, names, [sample or path.absolute().parent.name]))


def is_series_matrix(table: Table) -> bool:
    """Whether this is GEO's: lines that describe the samples, then a table of probes by samples."""
    return table.cell(0, 0).startswith("!Series_") or bool((table.text[:, 0] == _BEGIN).any())


def read_series_matrix(table: Table) -> tuple[Table, dict[str, dict[str, str]]]:
    """The table of values, and each sample's title and characteristics by its accession."""
    begin, end = (np.flatnonzero(table.text[:, 0] == mark) for mark in (_BEGIN, _END))
    if not len(begin) or not len(end):
        raise InputError(f"{table.name} is a GEO series matrix that stops before {_END}. Download it again.")
    if end[0] - begin[0] < 3:
        raise InputError(
            f"{table.name} describes samples, but its table of values is empty, as is usual for RNA-seq. "
            "Download the values from the series' supplementary files at GEO, and give that table."
        )
    accessions = table.row(begin[0] + 1)[1:]
    facts: dict[str, dict[str, str]] = {accession: {} for accession in accessions}
    for kind, *cells in map(table.row, range(begin[0])):
        for accession, cell in zip(accessions, cells, strict=True):
            # One line may hold a different characteristic for each sample.
            key, colon, value = cell.partition(":")
            if kind == "!Sample_title":
                facts[accession]["title"] = cell
            elif kind.startswith(_DESCRIBING) and cell:
                if not (colon and kind.startswith(_DESCRIBING[0])):
                    key, value = kind.split("_")[1], cell
                key = key.strip() + SECOND_CHANNEL * kind.endswith("ch2")
                facts[accession][key] = f"{facts[accession].get(key, '')} {value.strip()}".strip()
    return table.rows(slice(begin[0] + 1, end[0])).compact(), facts


@dataclass(frozen=True, eq=False)
class ExpressionSource:
    """A source of expression data: its table, and whatever else it says about its samples."""

    table: Table
    path: Path | None
    facts: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample, where its name is only a code
    sheet: Table | None = None  # a sample sheet that the source holds itself
    counter: str | None = None  # the program that wrote this file for a single sample

    @property
    def sheet_advice(self) -> str:
        if self.path is None:
            return "Describe the samples in a table of sample, time and condition, and pass it as samples=."
        if self.counter:
            return (
                f"It is {self.counter}'s counts of one sample, with no header. Run `grnfit check` with every "
                "--expression and --write-samples samples.csv, complete that sheet, and add --samples "
                "samples.csv."
            )
        return (
            f"Run `grnfit check --expression {shlex.quote(str(self.path))} --write-samples samples.csv`, "
            "complete that sheet, and add --samples samples.csv."
        )


def open_expression(
    source: Any, what: str, request: Request = NO_REQUEST, layer: str | None = None, scale: str | None = None
) -> ExpressionSource:
    path = path_of(source)
    if not annotated.is_anndata(source):
        return _tabular(read_table(source, what, request), path, layer)
    tables = annotated.read_anndata(f"The {what} AnnData", source, layer, scale, request)
    values, obs = (replace(table, request=request) for table in tables)
    body = obs.headed()
    keys = body.headings[1:]
    facts = {
        sample: dict(zip(keys, cells, strict=True)) for sample, *cells in map(body.row, range(len(body)))
    }
    return ExpressionSource(values, path, facts, obs if states_design(body) else None)


def _tabular(table: Table, path: Path | None, layer: str | None) -> ExpressionSource:
    if path and (counter := counter_of(table)):
        return ExpressionSource(
            replace(read_counter(table, path, layer), request=table.request), path, counter=counter
        )
    if layer:
        raise InputError(f"--layer is for AnnData, and {table.name} is a table. Leave it out.")
    values, facts = read_series_matrix(table) if is_series_matrix(table) else (table, {})
    return ExpressionSource(values, path, facts)


def each_source(source: Any) -> list[Any]:
    return list(source) if isinstance(source, Sequence) and not isinstance(source, str) else [source]
