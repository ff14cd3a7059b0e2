"""The statements of lavaan's model syntax, taken apart."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from grnfit.errors import Faults, InputError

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


class Term(NamedTuple):
    """One left side with one right side, and at most one modifier."""

    place: str
    lhs: str
    op: str
    rhs: str
    modifier: str = ""  # value, free, label or start
    argument: float | str | None = None


def read_terms(text: str, name: str, faults: Faults) -> list[Term]:
    terms: list[Term] = []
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


def _terms(statement: str, place: str) -> list[Term]:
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
                terms += [Term(place, left, op, variable, *modifier) for left in lefts]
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
