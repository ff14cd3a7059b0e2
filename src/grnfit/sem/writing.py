"""A model in lavaan's syntax."""

from itertools import combinations

from grnfit.sem.model import SemModel, SemParameter


def lavaan_syntax(model: SemModel) -> str:
    """Text that gives this very model: whatever lavaan's defaults would add or fix is written out."""
    loadings: dict[str, list[str]] = {name: [] for name in model.latents}
    regressions: dict[str, list[str]] = {}
    rows = _declaring(model)
    for row in _markers_second(rows, model.latents):
        if row.op == "=~":
            loadings[row.lhs].append(_term(row, first=not loadings[row.lhs]))
        elif row.op == "~":
            regressions.setdefault(row.lhs, []).append(_term(row))
    lines = [f"{name} =~ {' + '.join(terms) or '0'}" for name, terms in loadings.items()]
    lines += [f"{name} ~ {' + '.join(terms)}" for name, terms in regressions.items()]
    # A gene named beside ~~ or ~ 1 would no longer be a covariate.
    covariates = set(model.covariates)
    lines += [f"{row.lhs} ~~ {_term(row)}" for row in rows if row.op == "~~" and row.lhs not in covariates]
    lines += [f"{gene} ~ 1" for gene in model.observed if model.intercepts and gene not in covariates]
    lines += [f"{row.lhs} ~~ 0*{row.rhs}" for row in default_covariances(rows, model.latents, ())]
    return "\n".join(lines) + "\n"


def _declaring(model: SemModel) -> list[SemParameter]:
    """Only `=~` declares a latent, so one that has no loading gets its paths written as loadings."""
    bare = set(model.latents) - {row.lhs for row in model.parameters if row.op == "=~"}
    return [
        row._replace(lhs=row.rhs, op="=~", rhs=row.lhs) if row.op == "~" and row.rhs in bare else row
        for row in model.parameters
    ]


def _markers_second(rows: list[SemParameter], latents: tuple[str, ...]) -> list[SemParameter]:
    """A latent that has a loading of 1 gets a free loading on a gene in front.

    Where a latent's first gene has the loading 1 and correlates weakly, lavaan 0.7 fixes another one too.
    """
    loadings = [row for row in rows if row.op == "=~"]
    marked = {row.lhs for row in loadings if row.value == 1}
    leading: dict[str, SemParameter] = {}
    for row in loadings:
        if row.lhs in marked and row.value is None and row.rhs not in latents:
            leading.setdefault(row.lhs, row)
    return sorted(rows, key=lambda row: leading.get(row.lhs) is not row)


def _term(row: SemParameter, first: bool = False) -> str:
    if row.value is not None:
        modifiers = [repr(float(row.value)).removesuffix(".0")]
    else:
        modifiers = ["NA"] * first + [f"start({row.start!r})"] * (row.start is not None)
    modifiers += [row.label] * bool(row.label)
    return " + ".join(f"{modifier}*{row.rhs}" for modifier in modifiers) or row.rhs


def exogenous_genes(rows: list[SemParameter], latents: tuple[str, ...]) -> list[str]:
    """The regulators that nothing regulates."""
    explained = {row.key[2] for row in rows if row.is_path}.union(latents)
    return list(dict.fromkeys(row.rhs for row in rows if row.op == "~" and row.rhs not in explained))


def default_covariances(
    rows: list[SemParameter], latents: tuple[str, ...], covariates: tuple[str, ...]
) -> list[SemParameter]:
    """Those that lavaan's `sem` frees unasked: among exogenous latents, final outcomes, and covariates."""
    indicators = {row.rhs for row in rows if row.op == "=~"}
    outcomes = dict.fromkeys(row.lhs for row in rows if row.op == "~")
    predictors = {row.rhs for row in rows if row.op == "~"}
    groups = (
        [name for name in latents if name not in outcomes and name not in indicators],
        [name for name in outcomes if name not in predictors and name not in indicators],
        covariates,
    )
    written = {row.key for row in rows}
    pairs = (SemParameter(a, "~~", b) for group in groups for a, b in combinations(group, 2))
    return [pair for pair in pairs if pair.key not in written]
