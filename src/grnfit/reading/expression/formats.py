"""Standard formats of expression data, each known by its own marks and handed on as a plain table."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Scale
from grnfit.reading.expression.header_rows import stacked_header
from grnfit.reading.expression.samples import states_design, time_column
from grnfit.reading.gene_labels import count_known
from grnfit.reading.headings import GENE, REPLICATE, VALUE
from grnfit.reading.tables import NO_REQUEST, Table, read_frame, words
from grnfit.reading.tables.table import TEXT
from grnfit.reading.times import are_ordinals, parse_time

_STAR_SUMMARIES = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_STRANDS = ("unstranded", "forward", "reverse")
_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_DESCRIBING = ("!Sample_characteristics", "!Sample_source_name", "!Sample_label_ch")
_MOST_TITLES = 6
SECOND_CHANNEL = " (channel 2)"
# What the programs call their files, or add to a sample's name.
_USUAL_NAME = re.compile(r"(ReadsPerGene\.out|(?<![^\W_])(quant(\.genes)?|abundance|genes|isoforms))$")
_SPECIES = re.compile(r"\[([^\[\]]+)\]")
_COPASI_OTHER = re.compile(r"(Values|Compartments)\[.*|.*\.(ParticleNumber|Rate|Flux|Volume)")


@dataclass(frozen=True, eq=False)
class ExpressionSource:
    """A source of expression data: its table, and whatever else it says about its samples."""

    table: Table
    path: Path | None = None
    facts: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample, where its name is only a code
    sheet: Table | None = None  # a sample sheet that the source holds itself
    counter: str | None = None  # the program that wrote this file for a single sample

    @property
    def sheet_advice(self) -> str:
        if self.path is None:
            return "Describe the samples in a table of sample, time and condition, and pass it as samples=."
        if self.counter:
            return (
                f"It is {self.counter}'s table of one sample. Run `grnfit check` with every "
                "--expression and --write-samples samples.csv, complete that sheet, and add --samples "
                "samples.csv."
            )
        return (
            f"Run `grnfit check --expression {shlex.quote(str(self.path))} --write-samples samples.csv`, "
            "complete that sheet, and add --samples samples.csv."
        )


class Choices(NamedTuple):
    """The user's choices among what a file holds, with the name that a file of one sample gives it."""

    sample: str
    layer: str | None
    scale: str | None


def file_sample(path: Path, among: Sequence[Path]) -> str:
    """The name of a file's one sample: the file's own or, where that tells nothing, its folder's."""
    paths = [Path(os.path.normpath(one.absolute())) for one in (path, *among)]
    if len(alike := {one for one in paths if one.name == path.name}) > 1:
        folders = [one.parts for one in alike]
        for depth in range(2, min(map(len, folders)) + 1):
            if len({parts[-depth] for parts in folders}) == len(folders):
                return paths[0].parts[-depth]
        return paths[0].parent.relative_to(os.path.commonpath(list(alike))).as_posix()
    stem = Path(path.name.removesuffix(".gz")).stem
    return _USUAL_NAME.sub("", stem).strip("._-") or paths[0].parent.name


def names_file(cell: str, path: Path, sample: str) -> bool:
    """Whether a sheet's cell is the path of this sample's file or folder, or enough of its end to tell."""
    parts = tuple(part for part in re.split(r"[/\\]", cell) if part not in ("", ".", ".."))
    whole = Path(os.path.normpath(path.absolute())).parts
    tells = sample in parts or (sample in path.name and path.name in parts)
    return tells and parts in (whole[-len(parts) :], whole[-len(parts) - 1 : -1])


def _column(headings: list[str], *wanted: str) -> int | None:
    """The place of the first of the wanted headings, whatever its case and spaces."""
    present = list(map(_plain, headings))
    return next((present.index(key) for key in map(_plain, wanted) if key in present), None)


def _plain(heading: str) -> str:
    return words(heading).replace(" ", "")


def _with_headings(table: Table, headings: dict[int, str]) -> Table:
    """These columns alone, under a first row that is written anew, as is any repeat of it."""
    table = table.columns(list(headings))
    text, numbers = table.text.copy(), table.numbers.copy()
    rows = [at for at in np.flatnonzero(text[:, 0] == text[0, 0]).tolist() if table.row(at) == table.row(0)]
    text[rows], numbers[rows] = np.array(list(headings.values()), dtype=TEXT), np.nan
    return replace(table, text=text, numbers=numbers)


def _mention_unused(table: Table, used: Sequence[int]) -> None:
    if unused := [f"'{cell}'" for at, cell in enumerate(table.row(0)) if cell and at not in used]:
        notices.warning(f"{table.name}: these columns are not used: {listing(unused)}.")


def _one_sample(body: Table, gene: int, value: int, program: str, sample: str) -> ExpressionSource:
    import pandas as pd

    faults = Faults()
    genes = pd.Index(body.names(gene, faults), name="gene")
    frame = pd.DataFrame(body.columns([value]).values(faults), genes, [sample])
    faults.raise_if_any()
    if _column(body.headings, "gene id") == gene and genes.has_duplicates:
        notices.warning(f"{body.name}: the isoforms of each gene were summed.")
        frame = frame.groupby(level=0, sort=False).sum(min_count=1)
    return ExpressionSource(read_frame(body.name, frame), counter=program)


def _is_htseq(table: Table) -> bool:
    return table.width == 2 and table.cell(-1, 0).startswith("__") and bool(np.isfinite(table.numbers[0, 1]))


def _htseq(table: Table, choices: Choices) -> ExpressionSource:
    genes = table.rows(~np.strings.startswith(table.text[:, 0], "__"))
    return _one_sample(genes, 0, 1, "HTSeq", choices.sample)


def _is_star(table: Table) -> bool:
    return table.width == 1 + len(_STRANDS) and table.cell(0, 0) == _STAR_SUMMARIES[0]


def _star(table: Table, choices: Choices) -> ExpressionSource:
    genes = table.rows([row for row, gene in enumerate(table.column(0)) if gene not in _STAR_SUMMARIES])
    if choices.layer not in _STRANDS:
        totals = np.nansum(genes.numbers[:, 1:], axis=0)
        found = listing(f"{strand} {total:,.0f}" for strand, total in zip(_STRANDS, totals, strict=True))
        raise InputError(
            f"{table.name} is STAR's, with counts for each kind of strand ({found}). Say which your "
            "library is with --layer unstranded, forward or reverse."
        )
    return _one_sample(genes, 0, 1 + _STRANDS.index(choices.layer), "STAR", choices.sample)


def _quantified(
    program: str, ids: list[str], counts: str, table: Table, choices: Choices
) -> ExpressionSource:
    """Estimated counts or TPM, as the scale says. A template of a sample sheet needs neither."""
    body, scale = table.headed(), Scale.named(choices.scale) if choices.scale else None
    chosen = VALUE.chosen(body.headings, table.request)
    if not chosen and (scale.logged if scale else table.request is not NO_REQUEST):
        raise InputError(
            f"{table.name} is {program}'s. Give --scale counts to read its {counts}, or --scale linear to "
            "read its TPM."
        )
    value = chosen[0] if chosen else _column(body.headings, counts if scale and scale.counted else "tpm")
    assert value is not None
    named = [at for heading in ids if (at := _column(body.headings, heading)) is not None]
    gene = max(GENE.chosen(body.headings, table.request) or named, key=partial(count_known, body))
    return _one_sample(body, gene, value, program, choices.sample)


def _is_series_matrix(table: Table) -> bool:
    return table.cell(0, 0).startswith("!Series_") or bool((table.text[:, 0] == _BEGIN).any())


def _series_matrix(table: Table, _: Choices) -> ExpressionSource:
    """GEO's table of values, and each sample's title and characteristics by its accession."""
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
    return ExpressionSource(table.rows(slice(begin[0] + 1, end[0])).compact(), facts=facts)


def _gct(table: Table, _: Choices) -> ExpressionSource:
    """The second line counts rows and samples, and in version 1.3 the fields that describe each."""
    import pandas as pd

    sizes = table.numbers[1:2, : 2 if table.cell(0, 0) == "#1.2" else 4].ravel()
    if len(table) < 4 or sizes.size not in (2, 4) or not ((sizes >= 0) & (sizes < np.inf)).all():
        raise InputError(f"{table.name} is a GCT file, and needs its sizes on line 2 and a table under them.")
    rows, samples, row_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    table = table.rows(slice(2, None))
    header, first, fields = table.row(0), 1 + row_fields, range(1, min(1 + sample_fields, len(table)))
    values = table.without_rows(fields)
    if (found := (len(values) - 1, sum(map(bool, header[first:])))) != (rows, samples):
        raise InputError(
            f"{table.name} is a GCT file of {rows:,} rows and {samples:,} samples by its second line, but "
            f"has {found[0]:,} and {found[1]:,}. Get the whole file, or correct that line."
        )
    # The symbols may stand in any field, such as GTEx's Description.
    gene = max(GENE.chosen(header, table.request) or range(first), key=partial(count_known, values))
    names = dict(enumerate(header[first : first + samples], first))
    values = _with_headings(values, {gene: "gene", **names})
    described = {table.cell(row, 0): table.row(row)[first : first + samples] for row in fields}
    frame = pd.DataFrame(described, pd.Index(list(names.values()), name="sample"))
    sheet = replace(read_frame(f"{table.name} (fields of the samples)", frame), request=table.request)
    if not states_design(sheet.headed()):
        if described:
            notices.warning(f"{table.name}: these fields of the samples are not used: {listing(described)}.")
        return ExpressionSource(values)
    times = list(filter(None, map(parse_time, frame.index)))
    if time_column(sheet.headed()) is None and len(times) == samples and not are_ordinals(frame.index):
        frame["time"] = [f"{time.value:.10g} {time.unit or ''}" for time in times]
    facts = {sample: dict(cells) for sample, cells in frame.iterrows()}
    return ExpressionSource(values, facts=facts, sheet=read_frame(sheet.name, frame))


def _petab(table: Table, _: Choices) -> ExpressionSource:
    """A long table, whose observables are genes. Version 2 has experiments in place of conditions."""
    body, knows = table.headed(), table.request.knows
    headings = {
        "gene": ["observable id"],
        "time": ["time"],
        "value": ["measurement"],
        "condition": ["simulation condition id", "experiment id"],
        "series": ["preequilibration condition id"],
        "scaling": ["observable parameters"],
    }
    found = {role: at for role, own in headings.items() if (at := _column(body.headings, *own)) is not None}
    genes, before, scaling = body.column(found["gene"]), found.pop("series", None), found.pop("scaling", None)
    if scaling is not None and len(set(zip(genes, body.column(scaling), strict=True))) > len(set(genes)):
        raise InputError(
            f"{table.name} is PEtab's, and the observableParameters of one observable differ, so its values "
            "may be on several scales. Put them on one, and delete that column."
        )
    if before is not None and len(set(body.column(before))) > 1:
        found["series"] = before
    if (replicate := REPLICATE.column(body)) is not None:
        found["replicate"] = replicate
    _mention_unused(table, list(found.values()))
    table = _with_headings(table, {at: role for role, at in found.items()})
    bare = {one: re.sub(r"(?i)^obs(ervable)?_|_obs$", "", one) for one in genes}
    if bare := {one: gene for one, gene in bare.items() if not knows(one) and knows(gene)}:
        notices.warning(f"{table.name}: these observables were read as their genes: {listing(bare)}.")
        table.text[:, 0] = [bare.get(one, one) for one in table.column(0)]
    return ExpressionSource(table)


def _is_copasi(table: Table) -> bool:
    return any(map(_SPECIES.fullmatch, table.row(0))) and _headed_by("time")(table)


def _copasi(table: Table, _: Choices) -> ExpressionSource:
    """Concentrations are headed [X]. Initial ones, [X]_0, and the model's other quantities are no genes."""
    headings = {
        at: found[1] if (found := _SPECIES.fullmatch(cell)) else cell.lstrip("# ")
        for at, cell in enumerate(table.row(0))
        if not _COPASI_OTHER.fullmatch(cell) and not cell.endswith("]_0")
    }
    _mention_unused(table, list(headings))
    return ExpressionSource(_with_headings(table, headings))


def _limma(table: Table, _: Choices) -> ExpressionSource:
    raise InputError(
        f"{table.name} holds limma's statistics of differential expression, not samples. Give it to "
        "`grnfit activity` as --statistics."
    )


def _headed_by(*marks: str, unless: Sequence[str] = ()) -> Callable[[Table], bool]:
    wanted, unwanted = set(map(_plain, marks)), set(map(_plain, unless))

    def fits(table: Table) -> bool:
        worded = np.isnan(table.numbers[0]).tolist()
        if sum(worded) < len(wanted):
            return False
        present = set(map(_plain, compress(table.row(0), worded)))
        return wanted <= present and unwanted.isdisjoint(present)

    return fits


class ExpressionFormat(NamedTuple):
    """A format of expression data: the test of its marks, and its reader."""

    fits: Callable[[Table], bool]
    read: Callable[[Table, Choices], ExpressionSource]
    has_layers: bool = False
    may_have_title: bool = False


def _quantifier(program: str, ids: list[str], counts: str) -> ExpressionFormat:
    is_headed = _headed_by(ids[0], counts, "tpm")

    def fits(table: Table) -> bool:
        if not is_headed(table):
            return False
        # The tables of several samples, one under another, are an ordinary long table.
        finest = _column(table.row(0), *reversed(ids))
        return 2 * len(set(table.column(finest or 0)[1:])) >= len(table)

    return ExpressionFormat(fits, partial(_quantified, program, ids, counts), may_have_title=True)


FORMATS = (
    ExpressionFormat(_is_star, _star, has_layers=True),
    ExpressionFormat(_is_htseq, _htseq),
    _quantifier("salmon", ["name"], "NumReads"),
    _quantifier("kallisto", ["target id"], "est_counts"),
    _quantifier("RSEM", ["gene id", "transcript id"], "expected_count"),
    ExpressionFormat(_is_series_matrix, _series_matrix),
    ExpressionFormat(lambda table: table.cell(0, 0) in ("#1.2", "#1.3"), _gct),
    ExpressionFormat(_headed_by("observableid", "measurement", "time"), _petab, may_have_title=True),
    ExpressionFormat(_is_copasi, _copasi, may_have_title=True),
    ExpressionFormat(_headed_by("aveexpr", "pvalue", unless=["time"]), _limma, may_have_title=True),
)


def plain_table(table: Table, choices: Choices) -> ExpressionSource:
    """What a table in any of the formats holds. Another is handed on with one row of headings."""
    rests = (table.rows(slice(row, None)) for row in range(min(len(table), _MOST_TITLES + 1)))
    fitting = (
        (row, one)
        for row, rest in enumerate(rests)
        for one in FORMATS
        if (one.may_have_title or not row) and one.fits(rest)
    )
    row, known = next(fitting, (0, None))
    if choices.layer and not (known and known.has_layers):
        raise InputError(f"--layer is for AnnData, and {table.name} is a table. Leave it out.")
    if known:
        return known.read(table.starting_at(row), choices)
    values, sheet = stacked_header(table)
    return ExpressionSource(values, sheet=sheet)


def refuse_matrix_market(path: Path, content: bytes) -> None:
    """Its names are in other files, and the design in none, so the user must put them together."""
    if not content.startswith(b"%%MatrixMarket"):
        return
    start = path.name.rpartition("matrix")[0]

    def beside(*kinds: str) -> str:
        found = (one for kind in kinds for one in (f"{start}{kind}.tsv", f"{start}{kind}.tsv.gz"))
        return str(next(filter(Path.exists, map(path.with_name, found)), f"{kinds[0]}.tsv"))

    raise InputError(
        f"{path} is a sparse matrix in the Matrix Market format, with no names. If its rows are genes, as "
        "10x writes them, this line of Python makes an AnnData of it. Give that, with each cell's sample and "
        "condition in obs.\n"
        "import anndata, pandas, scipy.io; "
        "names = lambda file: list(pandas.read_table(file, header=None, dtype=str).iloc[:, :2].iloc[:, -1]); "
        f"data = anndata.AnnData(scipy.io.mmread({str(path)!r}).T.tocsr()); "
        f"data.obs_names = names({beside('barcodes')!r}); "
        f"data.var_names = names({beside('features', 'genes')!r}); "
        "data.var_names_make_unique(); data.write_h5ad('counts.h5ad')"
    )
