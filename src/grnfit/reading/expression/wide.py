"""Wide tables, which have a row for each gene and a column for each sample, or the other way round."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Flags, Floats
from grnfit.reading.gene_labels import (
    TALLY,
    column_genes,
    count_known,
    gene_values,
    naming_column,
    usable_rows,
)
from grnfit.reading.headings import ANNOTATION, GENE, IGNORED, SAMPLE, VALUE, is_annotation, split_quantity
from grnfit.reading.names import name_key, positions
from grnfit.reading.tables import Table, words
from grnfit.reading.times import parse_time, without_replicate

SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"})
_LIMIT = re.compile(r"\b(low(er)?|upper|high|lo|hi|lwr|upr|[lu]c[lb]|ci|min|max|2 5|97 5)\b")
_MEANS = "mean", "avg", "average"
# A quantity's word may name a tissue, a cell line or a drug, as in FC_1, RAW_1 and TCGA-FC-7708.
_ALSO_NAMES = *_MEANS, "fc", "lfc", "cpm", "tpm", "raw", "norm", "abundance"
_NUMBERED = re.compile(r"(?!.*(?i:vs|log)).*(\d|[ACGT]{8}).*")
_ENOUGH_GENES = 30  # to judge a column by its values
_MOST_JUDGED = 2_000_000  # values; of a larger table, evenly spaced genes are judged


@dataclass(frozen=True, eq=False)
class WideTable:
    """A headed table of genes by samples, whichever way round it is written."""

    table: Table
    row_per_sample: bool
    label: int | None  # the column that names the rows
    measured: list[int]  # the columns of values

    @classmethod
    def by_genes(cls, table: Table, label: int | None) -> "WideTable":
        """A headed table, turned by where the requested genes are named: in its header or in `label`."""
        if label is None or sum(map(table.request.knows, table.headings)) > count_known(table, label):
            return cls(table, True, label, list(range(table.width)))
        return cls(table, False, label, sample_columns(table, label))

    @classmethod
    def by_samples(cls, table: Table, expected: Collection[str] = ()) -> "WideTable":
        """A table as it was opened, turned by where the samples with these keys are named."""
        known = (*GENE.headings(table.request), *SAMPLE.headings(table.request))
        table = table.untitled(known).headed()
        corner = words(table.headings[0])
        if table.lacks_corner and corner and corner not in known and table.is_text(0):
            table = table.with_corner()
        across, down = (
            sum(name_key(name) in expected for name in names) for names in (table.headings, table.column(0))
        )
        if down > across or (down == across and SAMPLE.fits(corner, table.request)):
            measured = [at for at, one in enumerate(table.headings) if at and one and not table.is_text(at)]
            return cls(table, True, 0, measured)
        label = naming_column(table) or 0
        named = {at for at, one in enumerate(table.headings) if at != label and name_key(one) in expected}
        return cls(
            table, False, label, sorted({*sample_columns(table, label), *named} - {*IGNORED.columns(table)})
        )

    @property
    def genes(self) -> list[str]:
        return self._names(of_rows=not self.row_per_sample)

    @property
    def samples(self) -> list[str]:
        return self._names(of_rows=self.row_per_sample)

    def _names(self, *, of_rows: bool) -> list[str]:
        if of_rows:
            return [""] * len(self.table) if self.label is None else self.table.column(self.label)
        return list(map(self.table.headings.__getitem__, self.measured))

    def take(self, positions: list[int], *, genes: bool) -> "WideTable":
        """The part with some of the `genes`, or else with some of the samples."""
        if genes == self.row_per_sample:
            return replace(self, measured=[self.measured[at] for at in positions])
        return replace(self, table=self.table.rows(positions))

    def values(self, faults: Faults) -> Floats:
        """Genes by samples."""
        values = self.table.columns(self.measured).measurements(faults)
        return values.T if self.row_per_sample else values

    def read(self, used: Collection[int | None], faults: Faults) -> tuple[list[str], Floats]:
        """The genes and their values. Other columns are left out with a notice, unless they are `used`."""
        label = self.label or 0
        table, request = self.table, self.table.request
        if self.row_per_sample:
            genes = [
                at for at, one in enumerate(self.genes) if not TALLY.fullmatch(one) or request.knows(one)
            ]
            wide = self.take(genes, genes=True)
            table.leave_out_all_but({*used, *wide.measured}, faults)
            return column_genes(table.columns(wide.measured), faults), wide.values(faults)
        table = usable_rows(table, label, self.measured, once=not request.counted)
        table.leave_out_all_but({*used, *self.measured}, faults)
        return gene_values(table, label, replace(self, table=table).values(faults), faults)


def sample_columns(table: Table, gene: int) -> list[int]:
    """Of a table with a row for each gene: those that hold neither text, other names nor annotation."""
    idle = {gene, *ANNOTATION.columns(table), *IGNORED.columns(table)}
    return [
        column
        for column, heading in enumerate(table.headings)
        if heading
        and column not in idle
        and not GENE.fits(heading, table.request)
        and not is_annotation(heading)
        and (not table.is_text(column) or parse_time(heading))
    ]


def read_unlisted(
    wide: WideTable, used: Collection[int | None], faults: Faults, *, takes_sheet: bool
) -> tuple[WideTable, list[str], Floats]:
    """The samples, genes and values, where neither a sheet nor times say which columns are samples."""
    advice = f"Leave out what is no sample with {IGNORED.advice}"
    advice += ", or list the samples in --samples." if takes_sheet else "."
    totals = [name for name in wide.samples if words(name) in SUMMARIES]
    if totals and wide.samples[1:]:
        faults.add(f"{wide.table.name}: '{totals[0]}' seems to sum up other samples. Delete or rename it.")
    elif not wide.row_per_sample:
        wide = _of_one_quantity(wide, advice)
    genes, values = wide.read(used, faults)
    # Single cells differ widely, and with no sheet nothing could vouch for them.
    if not wide.row_per_sample and (doubt := _unlike(wide.samples, values, alike_in_level=takes_sheet)):
        faults.add(f"{wide.table.name}: {doubt}. {advice}")
    return wide, genes, values


def _of_one_quantity(wide: WideTable, advice: str) -> WideTable:
    """The columns of one quantity, where headings name several, as do ctrl_count and ctrl_TPM."""
    request, headings = wide.table.request, wide.samples
    stems, spelled = zip(*map(split_quantity, headings), strict=True) if headings else ((), ())
    said = list(map(words, spelled))
    for role, choice in request.columns:
        if role == VALUE.name and words(choice) in said:
            request.found.add((role, choice.casefold()))
            return wide.take([at for at, one in enumerate(said) if one == words(choice)], genes=False)
    if not any(said):
        return wide
    # Headings speak of the same samples if they share a stem, or if one names the others' group.
    groups = {group for stem in stems if (group := without_replicate(stem)[0]) not in ("", stem)}
    rest = [at for at, one in enumerate(said) if not (one in _MEANS and stems[at] in groups)]
    if len(rest) < len(said):  # as ctrl_mean beside ctrl_1
        return _of_one_quantity(wide.take(rest, genes=False), advice)
    uses, is_tissue = Counter(stems), set(said) <= {"", "norm"}
    for at, (stem, one) in enumerate(zip(stems, said, strict=True)):
        is_numbered = _NUMBERED.fullmatch(stem) and not headings[at].endswith(spelled[at])
        if one in _ALSO_NAMES and uses[stem] == 1 and stem not in groups and (is_numbered or is_tissue):
            said[at] = ""
    if len(kinds := positions(said)) > 1:
        options = " or ".join(
            f"--column value={shlex.quote(spelled[at])}"
            for one, (at, *_) in kinds.items()
            if one and (uses[stems[at]] > 1 or all(said))
        )
        raise InputError(
            f"{wide.table.name}: the columns {listing(repr(headings[at]) for at, *_ in kinds.values())} seem "
            "to hold different quantities. "
            + (f"Keep those of one with {options}" if options else "If they do not, rename them")
            + f". {advice}"
        )
    return wide


def _unlike(samples: list[str], values: Floats, *, alike_in_level: bool) -> str | None:
    """The columns that do not look like the others, and why. `values` is genes by samples."""
    seen = np.isfinite(values)
    whole = np.flatnonzero((seen | ~seen.any(axis=0)).all(axis=1))
    values = values[
        whole[:: len(whole) // max(_MOST_JUDGED // max(values.shape[1], 1), _ENOUGH_GENES**2) + 1]
    ]
    varied = np.flatnonzero(values.max(axis=0, initial=-np.inf) > values.min(axis=0, initial=np.inf))
    if len(values) < _ENOUGH_GENES or len(varied) < 2:
        return None
    values, names = values[:, varied], np.array(samples)[varied]
    reasons = _unlike_in_level(names, values) if alike_in_level else {}
    limits = [at for at, name in enumerate(names) if _LIMIT.search(words(name))]
    ordered = [(a, b) for a in limits for b in limits if (values[:, a] < values[:, b]).all()]
    reasons["may be confidence limits"] = np.isin(np.arange(len(names)), ordered)
    for reason, odd in reasons.items():
        if odd.any():
            return f"the values under {listing(map(repr, names[odd].tolist()))} {reason}"
    return None


def _unlike_in_level(names: Iterable[str], values: Floats) -> dict[str, Flags]:
    sizes, negative = np.abs(values).mean(axis=0), (values < 0).mean(axis=0)
    reasons = {
        "differ a thousandfold in size from the others": np.abs(np.log10(sizes / np.median(sizes))) > 3,
        "are never negative, as the others are": (negative == 0) & (np.mean(negative > 0.25) >= 1 / 4),
    }
    if negative.mean() < 0.25:
        reasons["do not rank the genes as the others do"] = _ranks_otherwise(names, values)
    return reasons


def _ranks_otherwise(names: Iterable[str], values: Floats) -> Flags:
    """By each column's mean rank correlation with the others, since levels agree in which genes are high."""
    import pandas as pd

    ranks = pd.DataFrame(values).rank().to_numpy()
    ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    agreement = (ranks.T @ ranks.sum(axis=1) / len(ranks) - 1) / (values.shape[1] - 1)
    # One that disagrees is still a sample if it is named like one that agrees, as late in a series.
    shapes = np.array([re.sub(r"\d+", "", name) for name in names])
    return ~np.isin(shapes, shapes[agreement >= np.median(agreement) / 3]) & (np.median(agreement) > 0.4)


def first_names(table: Table) -> int:
    """The column of genes, where no heading shows it. pandas may have numbered the rows before it."""
    return 1 if not table.headings[0] and not table.is_text(0) and table.is_text(1) else 0


def nonempty_samples(table: Table, values: Floats) -> list[int]:
    kept: list[int] = np.flatnonzero(~np.isnan(values).all(axis=0)).tolist()
    if empty := values.shape[1] - len(kept):
        notices.warning(f"{table.name}: samples with no values were left out ({empty:,}).")
    return kept
