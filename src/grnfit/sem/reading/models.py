"""A reader of lavaan's model syntax, with the defaults of lavaan's `sem` for what is left unwritten."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.reading.names import Spellings
from grnfit.reading.tables.delimited import text_lines
from grnfit.reading.tables.files import read_bytes
from grnfit.sem.model import Key, SemModel, SemParameter
from grnfit.sem.reading.data import MOST_GENES
from grnfit.sem.writing import default_covariances, exogenous_genes

MOST_PARAMETERS = 2000

_UNSUPPORTED = {
    r":=": "defined parameters (:=) are",
    r"==": "constraints with == are",
    r"<~": "composites (<~) are",
    r"~\*~": "scaling factors (~*~) are",
    r"<?->|<-": "arrows are",
    r"[<>]": "inequality constraints (< and >) are",
    r"\|": "thresholds (|) are",
    r"^(group|level|block|class)\s*:": "groups and levels are",
    r":": "interactions (:) are",
    r"\?": "starting values written with ? are",
}
_ANY_UNSUPPORTED = re.compile("|".join(_UNSUPPORTED))
_INSTEAD = {
    r"==": " Give equal parameters one label, as in F =~ x + a*y + a*z.",
    r"<?->|<-": " Write target ~ regulator, or protein =~ target.",
    r"\?": " Write start(0.5)*gene.",
}
_OPERATOR = re.compile(r"=\s*~|~\s*~|~")
_NUMBER = r"[-+]?\s*(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# As in YAL034W-A, ARG5,6, IMP2' and MF(ALPHA)1.
_NAME = re.compile(r"[\w.](?:[\w.\-'/@]|,\d|\(\w+\)(?=\w))*")
_LABEL = re.compile(r"[^\W\d][\w.]*")
_PLUS = re.compile(r"\+(?!(?<=[\d.][eE]\+)\d+\s*[*)])")  # but not that of 1e+3
_R_STRING = re.compile(r"\A((?:\s*#.*\n)*\s*)(?:[\w.]+\s*(?:<-|=)\s*)?(['\"])((?s:.*))\2\s*\Z")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2011\u223c\u02dc\u2018\u2019\u201c\u201d", "---~~''\"\"")
MOST_LATENTS = 200
MOST_CHARACTERS = 1_000_000
_NUMERAL = re.compile(r"\d*\.\d*|\d")


class SyntaxTerm(NamedTuple):
    """A term of lavaan's syntax: one left side with one right side, and at most one modifier."""

    place: str
    lhs: str
    op: str
    rhs: str
    modifier: str = ""  # value, free, label or start
    argument: float | str | None = None


def _read_terms(text: str, name: str, faults: Faults) -> list[SyntaxTerm]:
    terms: list[SyntaxTerm] = []
    for line, statement in _statements(text):
        with faults.collecting():
            terms += _terms(statement, f"{name}, line {line}")
        if len(terms) > 4 * MOST_PARAMETERS:
            raise InputError(f"{name} has over {MOST_PARAMETERS:,} parameters, the limit.")
    return terms


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each with its first line. A sign at the end of one line or the start of the next joins the two."""
    text = "\n".join(text.translate(_TYPOGRAPHY).lstrip("\ufeff").splitlines())
    if quoted := _R_STRING.match(text):
        text = quoted[1] + quoted[3]
    first, parts = 0, [""]
    for number, line in enumerate(text.split("\n"), 1):
        for part in re.split("[#!]", line)[0].split(";"):
            if not (part := " ".join(part.split())):
                continue
            joined = parts[-1].endswith(("+", "~", "*")) or part.startswith(("+", "~", "=~"))
            if first and joined and not ("~" in part and "~" in parts[0]):
                parts.append(part)
                continue
            if first:
                yield first, " ".join(parts)
            first, parts = number, [part]
    if first:
        yield first, " ".join(parts)


def _terms(statement: str, place: str) -> list[SyntaxTerm]:
    suspect = _ANY_UNSUPPORTED.search(statement)
    for pattern, what in _UNSUPPORTED.items():
        if suspect and re.search(pattern, statement):
            raise InputError(f"{place}: {what} not supported.{_INSTEAD.get(pattern, '')}")
    operators, sides = _OPERATOR.findall(statement), _OPERATOR.split(statement)
    if len(operators) != 1:
        raise InputError(f"{place}: '{statement[:60]}' needs exactly one of =~, ~ and ~~.")
    op, faults = operators[0].replace(" ", ""), Faults()
    lefts, rights = (list(map(str.strip, _PLUS.split(side))) for side in sides)
    if len(lefts) * len(rights) > 4 * MOST_PARAMETERS:
        raise InputError(f"{place} has over {MOST_PARAMETERS:,} parameters, the limit.")
    terms = []
    for left in lefts:
        with faults.collecting():
            if "*" in left:
                _modifier(left.partition("*")[0].strip(), place)
                raise InputError(f"{place}: a value or label belongs on the right of {op}.")
            _check_name(left, place)
    for right in rights:
        with faults.collecting():
            *modifiers, variable = map(str.strip, right.split("*"))
            _check_name(variable, place)
            for modifier in [_modifier(text, place) for text in modifiers] or [("", None)]:
                terms += [SyntaxTerm(place, left, op, variable, *modifier) for left in lefts]
    faults.raise_if_any()
    return terms


def _check_name(name: str, place: str) -> None:
    if not name:
        raise InputError(f"{place}: a name is missing beside a +, a * or the operator.")
    if not _NAME.fullmatch(name):
        raise InputError(f"{place}: '{name[:60]}' is not a name. Join names with +, and write 0.5*gene.")


def _modifier(text: str, place: str) -> tuple[str, float | str | None]:
    if text == "NA":
        return "free", None
    for kind, pattern in (
        ("value", rf"({_NUMBER})"),
        ("value", rf"\( ?({_NUMBER}) ?\)"),
        ("start", rf"start ?\( ?({_NUMBER}) ?\)"),
    ):
        if found := re.fullmatch(pattern, text):
            number = float(found[1].replace(" ", ""))
            if not math.isfinite(number) or abs(number) > 1e60:
                raise InputError(f"{place}: {text[:60]} is too large.")
            return kind, number
    if found := re.fullmatch(rf"""(?:label ?\( ?)?["']({_LABEL.pattern})["'] ?\)?""", text):
        return "label", found[1]
    if _LABEL.fullmatch(text):
        return "label", text
    if call := re.match(r"(\w+) ?\(", text):
        what = "values for several groups, c()," if call[1] == "c" else f"modifiers such as {text[:60]}"
        raise InputError(f"{place}: {what} are not supported.")
    raise InputError(f"{place}: '{text[:60]}' before * must be a number, NA, a label or start(number).")


def model_path(source: object) -> Path | None:
    """None if the source is the model's own text."""
    if isinstance(source, str) and (re.search("\n|(?<=.)~", source) and not os.path.isfile(source)):  # noqa: PTH113
        return None
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give the model as a file or as text, not as {type(source).__name__}.")
    return Path(source).expanduser()


def read_model(source: str | os.PathLike[str]) -> SemModel:
    path = model_path(source)
    name, content = (str(path), read_bytes(path)) if path else ("The model", str(source))
    if len(content) > MOST_CHARACTERS:
        raise InputError(f"{name} has over {MOST_CHARACTERS:,} characters, the limit.")
    if isinstance(content, bytes):
        try:
            content = "".join(text_lines(name, content)) if content else ""
        except InputError as error:
            raise InputError(f"{name} is not plain text. Save the model as a text file.") from error
    faults = Faults()
    terms = _read_terms(content, name, faults)
    latents = tuple(dict.fromkeys(term.lhs for term in terms if term.op == "=~"))
    intercepts = [term for term in terms if (term.op, term.rhs) == ("~", "1")]
    _check_intercepts(intercepts, latents, faults)
    written = [term for term in terms if (term.op, term.rhs) not in (("~", "1"), ("=~", "0"))]
    names = dict.fromkeys(
        [*(n for term in written for n in (term.lhs, term.rhs)), *(t.lhs for t in intercepts)]
    )
    genes = tuple(gene for gene in names if gene not in latents)
    for gene, earlier in zip(genes, Spellings(genes).respell(genes), strict=True):
        if earlier != gene:
            faults.add(f"{name} spells one gene as both {earlier} and {gene}. Use one spelling.")
    rows = _merged(written, faults)
    faults.raise_if_any()
    if not genes:
        raise InputError(f"{name} names no gene. Write lines such as: Gal4p =~ GAL1 + GAL2 + GAL7")
    _check_limit(name, len(genes), "genes", MOST_GENES)
    _check_limit(name, len(latents), "latents", MOST_LATENTS)
    varied = {term.lhs for term in intercepts} | {n for r in rows if r.op == "~~" for n in (r.lhs, r.rhs)}
    covariates = tuple(gene for gene in exogenous_genes(rows, latents) if gene not in varied)
    variances = _default_variances(rows, genes, latents)
    covariances = default_covariances(rows, latents, covariates)
    if not variances:
        covariances = _without_outcomes(covariances, rows, name)
    rows += variances + covariances
    _check_limit(name, len(rows), "parameters, counting the covariances added by default", MOST_PARAMETERS)
    if covariances:
        notices.warning(
            f"{name}: as in lavaan, these are free unless fixed with 0*: "
            f"{listing(row.name for row in covariances)}."
        )
    return SemModel(genes, latents, _fixed_by_label(rows, name), covariates, intercepts=bool(intercepts))


def _without_outcomes(
    covariances: list[SemParameter], rows: list[SemParameter], name: str
) -> list[SemParameter]:
    """A model that writes out every variance has said what its errors are, as for lavaan's `lavaan`."""
    outcomes = {row.lhs for row in rows if row.op == "~"}
    if omitted := [row.name for row in covariances if row.lhs in outcomes]:
        notices.warning(
            f"{name} writes out every variance, so no error covariance was added. "
            f"lavaan's sem() would add {listing(omitted)}."
        )
    return [row for row in covariances if row.lhs not in outcomes]


def _check_limit(name: str, count: int, what: str, most: int) -> None:
    if count > most:
        raise InputError(f"{name} has {count:,} {what}, and the limit is {most:,}.")


def _check_intercepts(terms: list[SyntaxTerm], latents: tuple[str, ...], faults: Faults) -> None:
    for term in terms:
        usual = (
            term.argument == 0 and term.modifier == "value"
            if term.lhs in latents
            else term.modifier in ("", "free")
        )
        if not usual:
            faults.add(
                f"{term.place}: fixed or labelled intercepts, and means of latents, are not supported. "
                "Each gene has a free intercept."
            )


def _merged(terms: list[SyntaxTerm], faults: Faults) -> list[SemParameter]:
    """A parameter may be named again to give it another modifier, as in NA*x + a*x."""
    found: dict[Key, tuple[SyntaxTerm, dict[str, Any]]] = {}
    for term in terms:
        row = SemParameter(term.lhs, term.op, term.rhs)
        first, given = found.setdefault(row.key, (term, {}))
        if row.is_path and row.lhs == row.rhs:
            faults.add(f"{term.place}: {row.name} is a path from a variable to itself. Delete it.")
        elif number := next(filter(_NUMERAL.fullmatch, (row.lhs, row.rhs)), None):
            faults.add(f"{term.place}: {number} is not a name. To fix a value, write {number}*gene.")
        elif first.op != term.op:
            faults.add(
                f"{term.place}: {row.name} is the same path as {first.lhs} {first.op} {first.rhs}. Keep one."
            )
        elif (
            given.setdefault(term.modifier, term.argument) != term.argument
            or {"value", "free"} <= given.keys()
        ):
            faults.add(f"{term.place}: {row.name} was given another value or label before. Keep one.")
    rows, scaled = [], set()
    for term, given in found.values():
        value = given.get("value")
        if term.op == "=~" and term.lhs not in scaled:
            scaled.add(term.lhs)
            if value is None and "free" not in given:
                value = given.get("start", 1.0)
        start = given.get("start") if value is None else None
        rows.append(SemParameter(term.lhs, term.op, term.rhs, value, given.get("label", ""), start))
    return rows


def _default_variances(
    rows: list[SemParameter], genes: tuple[str, ...], latents: tuple[str, ...]
) -> list[SemParameter]:
    """All are free, except that a gene which alone measures one latent does so without error."""
    loadings = [row for row in rows if row.op == "=~"]
    targets, causes = Counter(row.lhs for row in loadings), Counter(row.rhs for row in loadings)
    exact = {row.rhs for row in loadings if targets[row.lhs] == 1 == causes[row.rhs]}
    written = {row.lhs for row in rows if row.is_variance}
    return [
        SemParameter(name, "~~", name, 0.0 if name in exact else None)
        for name in genes + latents
        if name not in written
    ]


def _fixed_by_label(rows: list[SemParameter], name: str) -> tuple[SemParameter, ...]:
    """A parameter that shares a label with a fixed one is fixed too."""
    fixed: dict[str, float] = {}
    for row in rows:
        if row.label and row.value is not None and fixed.setdefault(row.label, row.value) != row.value:
            raise InputError(f"{name}: the parameters labelled {row.label} are fixed at different values.")
    return tuple(
        row._replace(value=fixed[row.label], start=None) if row.label in fixed else row for row in rows
    )
