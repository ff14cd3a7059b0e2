"""From lavaan's syntax to a model, with the defaults of lavaan's `sem` for what is left unwritten."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.reading.names import Spellings
from grnfit.reading.tables.delimited import text_lines
from grnfit.reading.tables.files import read_bytes
from grnfit.sem.model import Key, Model, Parameter
from grnfit.sem.reading.data import MOST_GENES
from grnfit.sem.reading.syntax import MOST_PARAMETERS, Term, read_terms
from grnfit.sem.writing import default_covariances, outside_genes

MOST_LATENTS = 200
MOST_CHARACTERS = 1_000_000
_NUMERAL = re.compile(r"\d*\.\d*|\d")


def model_path(source: object) -> Path | None:
    """None if the source is the model's own text."""
    if isinstance(source, str) and (re.search("\n|(?<=.)~", source) and not os.path.isfile(source)):  # noqa: PTH113
        return None
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give the model as a file or as text, not as {type(source).__name__}.")
    return Path(source).expanduser()


def read_model(source: str | os.PathLike[str]) -> Model:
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
    terms = read_terms(content, name, faults)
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
    covariates = tuple(gene for gene in outside_genes(rows, latents) if gene not in varied)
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
    return Model(genes, latents, _fixed_by_label(rows, name), covariates, intercepts=bool(intercepts))


def _without_outcomes(covariances: list[Parameter], rows: list[Parameter], name: str) -> list[Parameter]:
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


def _check_intercepts(terms: list[Term], latents: tuple[str, ...], faults: Faults) -> None:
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


def _merged(terms: list[Term], faults: Faults) -> list[Parameter]:
    """A parameter may be named again to give it another modifier, as in NA*x + a*x."""
    found: dict[Key, tuple[Term, dict[str, Any]]] = {}
    for term in terms:
        row = Parameter(term.lhs, term.op, term.rhs)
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
        rows.append(Parameter(term.lhs, term.op, term.rhs, value, given.get("label", ""), start))
    return rows


def _default_variances(
    rows: list[Parameter], genes: tuple[str, ...], latents: tuple[str, ...]
) -> list[Parameter]:
    """All are free, except that a gene which alone measures one latent does so without error."""
    loadings = [row for row in rows if row.op == "=~"]
    targets, causes = Counter(row.lhs for row in loadings), Counter(row.rhs for row in loadings)
    exact = {row.rhs for row in loadings if targets[row.lhs] == 1 == causes[row.rhs]}
    written = {row.lhs for row in rows if row.is_variance}
    return [
        Parameter(name, "~~", name, 0.0 if name in exact else None)
        for name in genes + latents
        if name not in written
    ]


def _fixed_by_label(rows: list[Parameter], name: str) -> tuple[Parameter, ...]:
    """A parameter that shares a label with a fixed one is fixed too."""
    fixed: dict[str, float] = {}
    for row in rows:
        if row.label and row.value is not None and fixed.setdefault(row.label, row.value) != row.value:
            raise InputError(f"{name}: the parameters labelled {row.label} are fixed at different values.")
    return tuple(
        row._replace(value=fixed[row.label], start=None) if row.label in fixed else row for row in rows
    )
