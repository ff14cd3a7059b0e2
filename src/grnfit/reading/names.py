"""Keys of gene names, which tell when two spellings are one gene."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import filterfalse
from typing import TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_MONTH = "jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz]"
# As Excel shows, exports or stores what was OCT1 or SEPT2. Oct-4, with one digit, is a real name.
_DATE = re.compile(
    rf"\d\d?(-|\. ?| )({_MONTH})\.?(-\d+)?|({_MONTH})-\d\d"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.](19|20)\d\d",
    re.IGNORECASE,
)
_DAYS = range(36_526, 51_136)  # Excel's numbers for the years 2000 to 2039
DATE_FAULT = (
    "'{cell}' is a date. Excel does this to gene names such as OCT1, SEPT2 and MARCH1. "
    "Format the cells as text, and type the name again."
)


PROTEIN = re.compile(r"[A-Z][a-zA-Z]{2,}\d+[cw]?p")  # as yeast's are written: Cin5p
_ACCESSION = re.compile(r"(?:gene[:-])?(ens[a-z]*\d{11}|[nx][mr]_\d+|fbgn\d+|wbgene\d+)(?:\.\d+)?(?:\|.*)?")
_NO_HYPHENS = dict.fromkeys(map(ord, "-\u2010\u2011\u2012\u2013\u2212"))


def exact_key(name: str) -> str:
    if name.isalnum() and name.isascii():  # most are, and a genome has many
        return name
    return "".join(unicodedata.normalize("NFKC", name).split())


def name_key(name: str) -> str:
    return exact_key(name).casefold()


def loose_key(name: str) -> str:
    """Without what leaves the gene the same: hyphens, what follows an accession, or a protein's p."""
    key = name_key(name[:-1] if name.endswith("p") and PROTEIN.fullmatch(name) else name)
    if found := _ACCESSION.fullmatch(key):
        return found[1]
    return key if key.isalnum() else key.translate(_NO_HYPHENS)


def namesakes(names: Iterable[str]) -> set[str]:
    """The keys of names that come in several letter cases, as do the fly's dl and Dl."""
    counts = Counter(map(str.casefold, set(map(exact_key, names))))
    return {key for key, count in counts.items() if count > 1}


def keeping_case(keys: Collection[str]) -> Callable[[str], str]:
    """A `name_key` that tells apart the letter cases of these."""
    return (lambda name: exact_key(name) if (key := name_key(name)) in keys else key) if keys else name_key


def may_become_date(name: str) -> bool:
    return bool(re.fullmatch(rf"({_MONTH}|march|april)-?\d\d?", name, re.IGNORECASE))


def dates(names: Sequence[str]) -> list[int]:
    """The positions of names that a spreadsheet has turned into dates."""
    distinct = set(names)
    found = set(filter(_DATE.fullmatch, filterfalse(str.isalnum, distinct)))
    # A date whose cell is then formatted as text becomes its day number. Numbered genes are not so alike.
    numbered = set(filter(str.isdecimal, distinct))
    if 2 * len(numbered) < len(distinct) and all(len(name) == 5 and int(name) in _DAYS for name in numbered):
        found |= numbered
    return [index for index, name in enumerate(names) if name in found] if found else []


class Spellings:
    """Known names, found whatever their case and spaces. The first spelling of each is the one kept."""

    def __init__(self, names: Iterable[str], apart: Collection[str] = ()) -> None:
        self._key = keeping_case(apart)
        self._by_key: dict[str, str] = {}
        for name in dict.fromkeys(names):
            self._by_key.setdefault(self._key(name), name)

    @classmethod
    def of_rows(cls, *tables: Sequence[str]) -> "Spellings":
        """The genes of tables of data. Spellings that each have a row in one table are different genes."""
        distinct = dict.fromkeys(map(tuple, tables))
        names = dict.fromkeys(name for table in distinct for name in table)
        caseless = cls(names)
        if len(caseless._by_key) == len(names):
            return caseless
        return cls(names, set().union(*map(namesakes, distinct)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_key.values())

    def find(self, name: str) -> str | None:
        return self._by_key.get(self._key(name))

    def respell(self, names: Sequence[str]) -> list[str]:
        """The known spelling of each name. Unknown names stay as they are."""
        known = {name: self.find(name) or name for name in set(names)}
        return [known[name] for name in names]


def repeats(names: Iterable[str], key: Callable[[str], str] = name_key) -> list[int]:
    """The positions of names that came earlier too."""
    first: dict[str, int] = {}
    return [index for index, name in enumerate(names) if name and first.setdefault(key(name), index) < index]


def positions(keys: Iterable[_Key]) -> dict[_Key, list[int]]:
    """The positions of each distinct key, in order of first mention."""
    found: dict[_Key, list[int]] = {}
    for position, key in enumerate(keys):
        found.setdefault(key, []).append(position)
    return found


def lookalikes(rowless: Collection[str], extra: Iterable[str]) -> dict[str, str]:
    """The data's name for each gene that differs from it only in marks, Greek letters or an added part."""
    whole: dict[str, str] = {}
    parts: dict[str, str] = {}
    for name in extra if rowless else ():
        whole.update(dict.fromkeys(_skeletons(name), name))
        parts.update(dict.fromkeys(_parts(name), name))
    found = {}
    for gene in rowless:
        own = _skeletons(gene)
        matches = [*map(whole.get, own), *map(parts.get, own), *map(whole.get, _parts(gene))]
        if match := next(filter(None, matches), None):
            found[gene] = match
    return found


def _skeletons(name: str) -> list[str]:
    """The letters and digits, with those beyond ASCII dropped, spelled out, or cut to their initial."""
    if name.isalnum() and name.isascii():
        return [name.lower()]
    spellings = [name]
    if not name.isascii():
        spelled = [one if one.isascii() else unicodedata.name(one, "?").split()[-1] for one in name]
        spellings += ["".join(spelled), "".join(one[0] for one in spelled)]
    # A mark between digits stays: SPAC212.11 is not SPAC21.211.
    bare = (re.sub(r"(?<!\d)\.|\.(?!\d)|[^a-z0-9.]", "", one.lower().replace("-", ".")) for one in spellings)
    return list(filter(None, bare))


def _parts(name: str) -> list[str]:
    """Of a name such as ENSG00000136997|MYC, MYC_HUMAN, MYC (4609) or AT1G01010.1."""
    parts = [] if name.isalnum() else re.split(r"[|:(]|\.\d$|_(?=[A-Z]{3})|(?<=\d{5})_|^gene-", name)
    return [key for part in parts if len(part) > 2 for key in _skeletons(part)] if len(parts) > 1 else []
