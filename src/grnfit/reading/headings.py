"""The one table of synonyms by which columns are known, and `--column`, which settles the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from grnfit.errors import InputError, listing, suggestion
from grnfit.reading.tables import Request, Table, words
from grnfit.reading.times import without_unit

ROLES: dict[str, "ColumnRole"] = {}
REGULATOR_WORDS = frozenset(
    {"regulator", "regulators", "tf", "tfs", "factor", "factors", "source", "sources", "src", "from"}
    | {"controlling", "parent", "upstream", "regulatory"}
)
TARGET_WORDS = frozenset(
    {"target", "targets", "tg", "dst", "destination", "to", "regulated", "affected", "child", "downstream"}
)
NAME_WORDS = frozenset({"name", "symbol", "genesymbol", "standard"})
ID_WORDS = frozenset({"id", "orf", "systematic", "ensembl", "entrez", "uniprot", "locus", "tag"})
GENE_WORDS = NAME_WORDS | ID_WORDS | {"gene", "genes", "node", "protein", "transcription"}
_GLUED = re.compile(rf"\b(tf|regulator|source|target)(?=({'|'.join(sorted(GENE_WORDS))})+\b)")
_ALSO_GENES = frozenset({"hr", "cpm", "tpm", "t", "arm", "run", "ko", "kd", "id"})  # of mice, flies or people
_MOST_DESCRIPTIONS = 100  # a table with more columns of numbers has genes or samples there


class ColumnRole:
    """The purpose of a column, with the headings that stand for it, as `words` spells them, best first."""

    def __init__(self, name: str, synonyms: str = "", *, has_unit: bool = False) -> None:
        self.name, self._has_unit, self.advice = name, has_unit, f"--column {name}=HEADING"
        self.synonyms = tuple(dict.fromkeys(filter(None, [words(name), *synonyms.split(", ")])))
        self._ranks = {word.replace(" ", ""): rank for rank, word in reversed([*enumerate(self.synonyms)])}
        ROLES[name] = self

    def headings(self, request: Request) -> list[str]:
        """The user's headings, and then the synonyms."""
        return [*(words(heading) for role, heading in request.columns if role == self.name), *self.synonyms]

    def _rank(self, heading: str, request: Request) -> int | None:
        """How well a heading fits: -1 if the user chose it, then from 0 up. None if it does not."""
        if request.columns and (
            roles := [role for role, chosen in request.columns if chosen.casefold() == heading.casefold()]
        ):
            return -1 if self.name in roles else None
        return self._ranks.get(_key(heading, self._has_unit))

    def fits(self, heading: str, request: Request) -> bool:
        return self._rank(heading, request) is not None

    def chosen(self, headings: list[str], request: Request) -> list[int]:
        """The positions of the headings to which the user gave this role."""
        if not request.columns:
            return []
        found = [at for at, one in enumerate(headings) if self._rank(one, request) == -1]
        request.found.update((self.name, headings[at].casefold()) for at in found)
        return found

    def among(self, headings: list[str], request: Request) -> list[int]:
        """The positions of the headings that fit, best first. The user's choice puts the others out."""
        ranks = {
            at: rank for at, one in enumerate(headings) if (rank := self._rank(one, request)) is not None
        }
        return self.chosen(headings, request) or sorted(ranks, key=ranks.__getitem__)

    def ranked(self, table: Table) -> list[int]:
        """As `among`, but for the columns of genes whose names are headings too."""
        headings, request = table.headings, table.request
        return self.chosen(headings, request) or [
            at for at in self.among(headings, request) if not _is_gene(table, at)
        ]

    def columns(self, table: Table) -> list[int]:
        """The columns that have this role, from left to right."""
        return sorted(self.ranked(table))

    def column(self, table: Table) -> int | None:
        """The column of a headed table that fits best."""
        found = self.ranked(table)
        best = [table.headings[at] for at in found[:2]]
        if len(best) > 1 and self._rank(best[0], table.request) == self._rank(best[1], table.request):
            first, second = best
            remedy = "Keep one." if first == second else f"Choose one with {self.advice}."
            raise InputError(
                f"{table.name}: several columns are headed as the {self.name}: '{first}' and '{second}'. "
                f"{remedy}"
            )
        return found[0] if found else None

    def row(self, table: Table) -> int | None:
        return table.header_row(lambda cell: self.fits(cell, table.request))


def _is_gene(table: Table, column: int) -> bool:
    """Whether a column such as Hr or Cpm is a gene's, by its place among those of genes or by its values."""
    headings, request = table.headings, table.request
    heading = headings[column]
    if not column or heading.casefold() not in _ALSO_GENES or not table.has_numbers(column):
        return False

    def measures(at: int) -> bool:
        has_role = any(role.fits(headings[at], request) for role in ROLES.values())
        return bool(headings[at]) and not has_role and table.has_numbers(at)

    # limma's B and F may be genes too, but only by their names.
    others = (one for one in headings if one != heading and len(one) > 1)
    if not (any(map(request.knows, others)) if request.genes else table.width > _MOST_DESCRIPTIONS):
        return False
    follows, precedes = (any(map(measures, side)) for side in (range(column), range(column, table.width)))
    if heading in request.genes or (follows and precedes):
        return True
    if TIME.fits(heading, request):
        is_alone = not any(TIME.fits(one, request) for one in headings if one != heading)
        return not heading.islower() and not (is_alone and _is_schedule(table, column))
    return not heading.islower() and (follows or VALUE.fits(heading, request))


def _is_schedule(table: Table, column: int) -> bool:
    """Whether numbers rise, or each comes equally often, as the times of an experiment do."""
    values, heading = table.numbers[:, column], table.headings[column]
    counts = np.unique(values, return_counts=True)[1]
    if len(counts) < 2 or (values < 0).any():
        return False
    if (np.diff(values) >= 0).all() or counts.min() == counts.max() > 1:
        return True
    if 4 * len(counts) <= 3 * len(values):  # low counts repeat as times do
        raise InputError(
            f"{table.name}: '{heading}' may be the time or a gene. Give --column time={heading}, or leave it "
            f"out with --column ignore={heading}."
        )
    return False


def heading_words(heading: str) -> set[str]:
    """Also of TFLocus and targetid, and without the number in RegulonDB's '3)regulatorName'."""
    plain = words(re.sub(r"^\W*\d+\)", "", heading))
    return set(re.sub(r"\bgene(?=id|name)", "gene ", _GLUED.sub(r"\1 ", plain)).split())


def is_annotation(heading: str) -> bool:
    """Whether a heading is of a gene's place or size, or of a test, as are gene_start and heat_padj."""
    plain = words(heading)
    return bool(_OF_GENE.fullmatch(plain) or _OF_TEST.search(plain)) or "Pr(>" in heading


def split_quantity(heading: str) -> tuple[str, str]:
    """The sample and the quantity in a heading such as ctrl_1_TPM. The second is empty if none is named."""
    said = [found[0] for found in _QUANTITY.finditer(heading)]
    rest = re.sub(r"^[\s_.:|-]+|[\s_.:|]+$|\s*\(\W*\)", "", _QUANTITY.sub("", heading))
    return (rest, " ".join(said)) if said else (heading, "")


@lru_cache(maxsize=1 << 16)
def _key(heading: str, has_unit: bool) -> str:
    """Without spaces, or the number in RegulonDB's '3)regulatorName'."""
    plain = words(re.sub(r"^\W*\d+\)", "", heading))
    if has_unit:
        plain = re.sub("^(m ?)?rna ", "", without_unit(words(re.sub(r"/(?!2).*", "", heading))))
    return plain.replace(" ", "")


# Of several synonyms in one table, the earlier is taken. Spaces within one do not count.
GENE = ColumnRole(
    "gene",
    "genes, gene name, gene symbol, symbol, gene id, id, name, standard name, systematic name, orf, yorf, "
    "uid, id ref, probe, feature, gene short name, external gene name, hgnc symbol, mgi symbol, ensembl, "
    "ensembl id, ensembl gene id, ensembl gene, entrez, entrez id, entrez gene id, locus tag, locus, "
    "feature id, feature name, tracking id, target id, probe id, probe set id, row names",
)
# What counting and testing tools write beside the samples.
ANNOTATION = ColumnRole(
    "annotation",
    "chr, chrom, chromosome, seqnames, start, end, stop, strand, length, width, gene length, "
    "effective length, eff length, gc, gc content, base mean, lfc se, pvalue, padj, fdr, "
    "gweight, gorder, eweight, eorder",
)
_OF_GENE = re.compile(
    r"((gene|tx|transcript|cds|exons?|exonic|feature|genomic|chr|chrom|effective|eff|merged|union|total|mean"
    r"|median|percent|percentage|pct|n|num|ncbi) ?)*(chr|chrom|chromosome|start|end|stop|strand|length|len"
    r"|size|width|gc|tss|position|exons|entrez(gene)?|tax|taxon|version)( ?(position|pos|site|name|content"
    r"|percent|bp|kb|id|gene))*"
)
_OF_TEST = re.compile(
    r"\b([pq] ?val(ue)?s?|p ?adj(ust(ed)?)?|adj(usted)? ?p|fdr|lfc ?se|std ?err(or)?|standard error"
    r"|base ?mean|ave ?expr|conf(idence)? (low|high|int)\w*|ci ?(95 )?(l|r|u|lo|hi|low|high|lower|upper)"
    r"|(lower|upper) (95 )?(ci|cl|limit|bound))\b"
)
_QUANTITY = re.compile(
    r"(?<![^\W_])((raw|read|expected|est|norm(ali[sz]ed)?)?[ _.]?counts?|(num)?reads|(log2?)?([tc]pm|[fr]pkm)"
    r"|(log2?[ _.]?)?(fc|fold[ _.]?change)|log2?[ _.]?ratio|lfc|raw|norm(ali[sz]ed)?|mean|avg|average"
    r"|abundance)(?![^\W_])",
    re.IGNORECASE,
)
VALUE = ColumnRole(
    "value",
    "expression, log2 ratio, log2 fc, log fc, level, count, counts, log2 fold change, expr, abundance, "
    "num reads, expected count, est counts, tpm, fpkm, rpkm, cpm",
)
IGNORED = ColumnRole("ignore")
TRANSCRIPT = ColumnRole(
    "transcript",
    "transcript id, transcript name, transcript stable id, ensembl transcript id, tx, tx id, tx name, "
    "isoform, isoform id",
)

# Of samples:
SAMPLE = ColumnRole(
    "sample",
    "samples, sample id, sample name, accession, geo accession, gsm, array, run, library",
)
TIME = ColumnRole(
    "time",
    "times, time point, time points, minutes, minute, min, hours, hour, hr, hrs, days, day, hpi, dpi, hpf, "
    "dpf, zt, t",
    has_unit=True,
)
CONDITION = ColumnRole("condition", "strain, genotype, series, experiment, treatment, group, arm")
REPLICATE = ColumnRole("replicate", "rep, repeat, replicates, biological replicate, bio rep, replicate id")
DELETED = ColumnRole("deleted", "deletion, knockout, deleted gene, deleted genes, knocked out, ko")
BASELINE = ColumnRole("baseline")
CONTROL = ColumnRole("control", "control condition, compared with, compare to, versus")
BATCH = ColumnRole("batch", "block, pair, donor, subject, patient, individual")
DOSE = ColumnRole("dose", "dosage")
STIMULUS = ColumnRole("stimulus", "stimulus window")
OVEREXPRESSED = ColumnRole("overexpressed", "overexpression, induced, induced gene, oe")
KNOCKDOWN = ColumnRole("knockdown", "knocked down, kd, rnai, sirna, shrna, crispri")

# Of edges. A heading of genes is made of these words, and perhaps a kind of name, as in source_genesymbol.
REGULATOR, TARGET = ColumnRole("regulator"), ColumnRole("target")
SIGN = ColumnRole(
    "sign",
    "effect, mode, mor, mode of regulation, regulation, regulatory effect, regulation type, function, "
    "association type, tf mode, mode of action, moa, regulation mode, regulation sign, activation repression",
)
ACTIVATES = ColumnRole("activates", "is stimulation, is activation, consensus stimulation")
REPRESSES = ColumnRole("represses", "is inhibition, is repression, consensus inhibition")
RELATION = ColumnRole("relation", "interaction, interaction type, relationship, type")
WEIGHT = ColumnRole("weight", "coef mean, coef, coefficient, beta, value")
EDGE = ColumnRole("edge", "is edge, flag, present, exists")

# Of differential expression, as DESeq2, limma, edgeR, scanpy and Seurat head it:
CHANGE = ColumnRole("change", "log2 fold change, log fc, log fold changes, log2 fc, avg log2 fc, lfc")
ERROR = ColumnRole("error", "lfc se, se, std error, standard error")
STATISTIC = ColumnRole("statistic", "stat, t, scores, z")
SQUARED_STATISTIC = ColumnRole("squared-statistic", "f, lr")
P_VALUE = ColumnRole("p-value", "p val, p vals, p")
CONTRAST = ColumnRole("contrast", "group, comparison, cluster")

# Of rates:
RATE = ColumnRole(
    "degradation", "degradation rate, degradation rates, decay, decay rate, rate, rates", has_unit=True
)
HALF_LIFE = ColumnRole("half-life", "half lives, t 1 2, t half, t½", has_unit=True)


@contextmanager
def requesting(column: Mapping[str, str | Iterable[str]] | Iterable[str] | None) -> Iterator[Request]:
    """The request of the option `column`. A heading that no table in the block has is a fault."""
    request = Request(_parsed(column or ()))
    try:
        yield request
    except InputError as error:
        # Reading may have stopped before it came to a column. Only one that it asks for was looked for.
        sought = [name for name, role in ROLES.items() if role.advice in str(error)]
        raise InputError(*error.faults, *_unused(request, sought)) from None
    if unused := _unused(request, list(ROLES)):
        raise InputError(*unused)


def _unused(request: Request, roles: list[str]) -> list[str]:
    return [
        f"--column {role}={heading}: no table that was read has a use for a column '{heading}'. "
        "Check its spelling."
        for role, heading in request.columns
        if role in roles and (role, heading.casefold()) not in request.found
    ]


def _parsed(given: Mapping[str, str | Iterable[str]] | Iterable[str]) -> tuple[tuple[str, str], ...]:
    def each(texts: str | Iterable[str]) -> Iterable[str]:
        return texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [str(texts)]

    if isinstance(given, Mapping):
        given = [f"{role}={heading}" for role, headings in given.items() for heading in each(headings)]
    pairs = []
    for text in each(given):
        name, _, heading = map(str.strip, text.partition("="))
        role = words(name).replace(" ", "-")
        if not heading:
            raise InputError(f"--column takes ROLE=HEADING, such as time=minute, not {text}.")
        if role not in ROLES:
            raise InputError(
                f"--column {text}: {name} is no role.{suggestion(name, ROLES)} "
                f"The roles are {listing(ROLES, len(ROLES))}."
            )
        pairs.append((role, heading))
    return tuple(pairs)
