"""The one table of synonyms by which columns are known, and `--column`, which settles the rest."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from grnfit.errors import InputError, listing, suggestion
from grnfit.reading.tables import Table, words
from grnfit.reading.tables.table import TOP
from grnfit.reading.times import without_unit

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class _Choices:
    """What `--column` says, as (role, heading), and which of that some table has answered."""

    pairs: tuple[tuple[str, str], ...] = ()
    used: set[tuple[str, str]] = field(default_factory=set)


_choices: ContextVar[_Choices | None] = ContextVar("columns", default=None)
ROLES: dict[str, "Role"] = {}


class Role:
    """What a column is for. As a collection it holds its headings, as `words` spells them, best first."""

    def __init__(self, name: str, synonyms: str = "", *, has_unit: bool = False) -> None:
        self.name, self._has_unit = name, has_unit
        self._synonyms = tuple(dict.fromkeys(filter(None, [words(name), *synonyms.split(", ")])))
        self._ranks = {word.replace(" ", ""): rank for rank, word in reversed([*enumerate(self._synonyms)])}
        ROLES[name] = self

    def __iter__(self) -> Iterator[str]:
        yield from (words(heading) for role, heading in _pairs() if role == self.name)
        yield from self._synonyms

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, heading: object) -> bool:
        return self.rank(str(heading)) is not None

    @property
    def advice(self) -> str:
        return f"--column {self.name}=HEADING"

    def rank(self, heading: str) -> int | None:
        """How well a heading fits: -1 if the user chose it, then from 0 up. None if it does not."""
        if pairs := [pair for pair in _pairs() if pair[1].casefold() == heading.casefold()]:
            return -1 if any(role == self.name for role, _ in pairs) else None
        return self._ranks.get(_key(heading, self._has_unit))

    def ranked(self, headings: list[str]) -> list[int]:
        """The positions of the headings that fit, best first. The user's choice puts the others out."""
        ranks = {at: rank for at, heading in enumerate(headings) if (rank := self.rank(heading)) is not None}
        chosen = [at for at, rank in ranks.items() if rank < 0]
        if chosen and (choices := _choices.get()):
            choices.used.update((self.name, headings[at].casefold()) for at in chosen)
        return chosen or sorted(ranks, key=ranks.__getitem__)

    def columns(self, table: Table) -> list[int]:
        """Every column of a headed table that has this role, from left to right."""
        return sorted(self.ranked(table.headings))

    def column(self, table: Table) -> int | None:
        """The column of a headed table that fits best."""
        headings = table.headings
        found = self.ranked(headings)
        if len(found) > 1 and self.rank(headings[found[0]]) == self.rank(headings[found[1]]):
            first, second = (headings[at] for at in found[:2])
            remedy = "Keep one." if first == second else f"Choose one with {self.advice}."
            raise InputError(
                f"{table.name}: several columns are headed as the {self.name}: '{first}' and '{second}'. "
                f"{remedy}"
            )
        return found[0] if found else None

    def row(self, table: Table) -> int | None:
        """The first row near the top that has such a heading and something beside it."""
        for row in range(min(len(table), TOP)):
            cells = list(filter(None, table.row(row)))
            if len(cells) >= min(2, table.width) and any(cell in self for cell in cells):
                return row
        return None


@lru_cache(maxsize=1 << 16)
def _key(heading: str, has_unit: bool) -> str:
    """Without spaces, or the number in RegulonDB's '3)regulatorName'."""
    plain = words(re.sub(r"^\W*\d+\)", "", heading))
    if has_unit:
        plain = re.sub("^(m ?)?rna ", "", without_unit(words(re.sub(r"/(?!2).*", "", heading))))
    return plain.replace(" ", "")


def _pairs() -> tuple[tuple[str, str], ...]:
    return choices.pairs if (choices := _choices.get()) else ()


# Of several synonyms in one table, the earlier is taken. Spaces within one do not count.
GENE = Role(
    "gene",
    "genes, gene name, gene symbol, symbol, gene id, id, name, standard name, systematic name, orf, yorf, "
    "uid, id ref, probe, feature, gene short name, external gene name, hgnc symbol, mgi symbol, ensembl, "
    "ensembl id, ensembl gene id, ensembl gene, entrez, entrez id, entrez gene id, locus tag, locus, "
    "feature id, feature name, tracking id, target id, probe id, probe set id, row names",
)
# What counting and testing tools write beside the samples.
ANNOTATION = Role(
    "annotation",
    "chr, chrom, chromosome, seqnames, start, end, stop, strand, length, width, gene length, "
    "effective length, eff length, gc, gc content, gweight, base mean, lfc se, pvalue, padj, fdr",
)
VALUE = Role(
    "value",
    "expression, log2 ratio, log2 fc, log fc, level, count, counts, log2 fold change, expr, abundance, "
    "num reads, expected count, est counts, tpm, fpkm, rpkm, cpm",
)
IGNORED = Role("ignore")

# Of samples:
SAMPLE = Role(
    "sample",
    "samples, sample id, sample name, accession, geo accession, gsm, array, run, library",
)
TIME = Role(
    "time",
    "times, time point, time points, minutes, minute, min, hours, hour, hr, hrs, days, day, hpi, dpi, hpf, "
    "dpf, zt, t",
    has_unit=True,
)
CONDITION = Role("condition", "strain, genotype, series, experiment, treatment, group, arm")
REPLICATE = Role("replicate", "rep, repeat, replicates, biological replicate, bio rep, replicate id")
DELETED = Role("deleted", "deletion, knockout, deleted gene, deleted genes, knocked out, ko")
BASELINE = Role("baseline")
CONTROL = Role("control", "control condition, compared with, compare to, versus")
BATCH = Role("batch", "block, pair, donor, subject, patient, individual")
STIMULUS = Role("stimulus", "stimulus window")
OVEREXPRESSED = Role("overexpressed", "overexpression, induced, induced gene, oe")
KNOCKDOWN = Role("knockdown", "knocked down, kd, rnai, sirna, shrna, crispri")

# Of edges. A heading of genes is made of these words, and perhaps a kind of name, as in source_genesymbol.
REGULATOR, TARGET = Role("regulator"), Role("target")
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
SIGN = Role(
    "sign",
    "effect, mode, mor, mode of regulation, regulation, regulatory effect, regulation type, function, "
    "association type",
)
ACTIVATES = Role("activates", "is stimulation, is activation, consensus stimulation")
REPRESSES = Role("represses", "is inhibition, is repression, consensus inhibition")
RELATION = Role("relation", "interaction, interaction type, relationship, type")
WEIGHT = Role("weight", "coef mean, coef, coefficient, beta, value")
EDGE = Role("edge", "is edge, flag, present, exists")

# Of rates:
RATE = Role(
    "degradation", "degradation rate, degradation rates, decay, decay rate, rate, rates", has_unit=True
)
HALF_LIFE = Role("half-life", "half lives, t 1 2, t half, t½", has_unit=True)


def with_columns(function: Function) -> Function:
    """Make a function's option `column` hold for every table that it reads, and refuse what none has."""

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        if not options.get("column") or _choices.get():
            return function(*arguments, **options)
        choices = _Choices(_parsed(options["column"]))
        token = _choices.set(choices)
        try:
            result = function(*arguments, **options)
        except InputError as error:
            raise InputError(*error.faults, *_unused(choices, "so far ")) from None
        finally:
            _choices.reset(token)
        if unused := _unused(choices, ""):
            raise InputError(*unused)
        return result

    return cast(Function, run)


def _unused(choices: _Choices, so_far: str) -> list[str]:
    return [
        f"--column {role}={heading}: no table that was read {so_far}has a use for a column '{heading}'. "
        "Check its spelling."
        for role, heading in choices.pairs
        if (role, heading.casefold()) not in choices.used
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
