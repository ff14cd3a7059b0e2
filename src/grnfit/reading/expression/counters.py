"""The files in which htseq-count and STAR write one sample each, with no header."""

from pathlib import Path

import numpy as np

from grnfit.errors import Faults, InputError, listing
from grnfit.reading.tables import Table
from grnfit.reading.tables.frames import read_frame

_STAR_SUMMARIES = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_STRANDS = ("unstranded", "forward", "reverse")


def counter_of(table: Table) -> str | None:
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
