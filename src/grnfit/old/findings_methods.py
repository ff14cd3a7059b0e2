"""The caption and the methods paragraph of a loop analysis or a structural equation model."""

from collections.abc import Mapping
from typing import Any

from grnfit.old.findings import Findings
from grnfit.page import papers
from grnfit.page.parts import Section

Facts = Mapping[str, Any]

_PATHS = (
    "Each path points the way that the model has it. Its sign is an association: the two ends move together "
    "(positive) or against each other (negative)."
)
_CAPTIONS = {
    "loop-fit": "The three genes' measurements and curves, and how the error depends on the model.",
    "loop-test": "What the loop scored, against what each test expects by chance.",
    "loop-scan": "The network's loops against random regulators, with shuffled loops as a control.",
    "sem-fit": _PATHS,
    "sem-discover": _PATHS,
    "sem-efa": "Eigenvalues of the correlations. A factor counts while it stands above what chance gives.",
}
_LOOP_ASSUMPTIONS = (
    "The model uses a regulator's mRNA in place of its activity, so a type's signs are associations with "
    "that mRNA. It assumes that X and Y are the only regulators that matter. A good fit alone does not show "
    "that the loop is real."
)
_SEM_ASSUMPTIONS = (
    "The model assumes linear effects, and profiles that are independent and roughly normal. A factor is "
    "inferred from covariation alone: it need not be a protein, and other models may fit as well. A path "
    "from a measured regulator uses its mRNA in place of its activity, and a factor's direction is a "
    "convention, so the paths' signs are associations."
)


def findings_methods(findings: Findings) -> tuple[str, Section]:
    facts, is_loop = findings.facts, findings.kind.startswith("loop")
    done = _loop(findings.kind, facts) if is_loop else _sem(findings)
    text = [
        f"{done} The analysis used grnfit {facts['version']}, with seed {facts['seed']}.",
        _LOOP_ASSUMPTIONS if is_loop else _SEM_ASSUMPTIONS,
    ]
    references = [papers.CAO if is_loop else papers.ABURATANI]
    return _CAPTIONS[findings.kind], Section("Methods", text, references=references)


def _loop(kind: str, facts: Facts) -> str:
    model = (
        "In a feed-forward loop, X regulates Y and both regulate Z. Y and Z were modelled by differential "
        f"equations with Hill functions (exponent {facts['exponent']:g}, {facts['gate'].upper()} gate) and "
        "first-order degradation, after Cao and Zhao (2008)."
    )
    if kind == "loop-scan":
        return (
            f"{model} Each loop of the network was ranked against random pairs of regulators from "
            f"{facts['pool_genes']:,.0f} genes of the same experiment, over the types {facts['types']}, and "
            "the p-values were adjusted for the false discovery rate."
        )
    genes = f"Here X is {facts['x']}, Y is {facts['y']} and Z is {facts['z']}."
    if kind == "loop-fit":
        return (
            f"{model} {genes} Type {facts['type']} was fitted to {facts['values']:,.0f} values by "
            f"generalised profiling (lambda {facts['lambda']:.3g}, up to {facts['knots']:.0f} knots)."
        )
    tests = {
        "ranked against random pairs of regulators from the same experiment": "type" in facts,
        "tested for lack of fit by a parametric bootstrap": "noise_from" in facts,
        "put to the paper's own bootstrap, which is circular": any(
            name.endswith("_observed") for name in facts
        ),
    }
    done = " and ".join(test for test, ran in tests.items() if ran)
    return f"{model} {genes} Over the types {facts['types']}, the loop was {done}."


def _sem(findings: Findings) -> str:
    facts: Facts = findings.facts
    profiles = f"{facts['n']:,.0f} profiles"
    if findings.kind == "sem-efa":
        return (
            f"Factors ({facts['factors']:.0f}) were extracted from the correlations of {profiles} by "
            "principal axes, and rotated by varimax with Kaiser's normalisation, as in Aburatani (2011)."
        )
    estimator = (
        "full-information maximum likelihood" if facts["estimator"] == "FIML" else "maximum likelihood"
    )
    text = (
        f"A structural equation model, as in Aburatani (2011), was fitted to {profiles} "
        f"by {estimator}. Chi-square uses {'N - 1' if facts['likelihood'] == 'wishart' else 'N'}."
    )
    if findings.kind == "sem-discover":
        rule = "the paper's stepwise procedure" if facts["procedure"] == "paper" else "a search scored by BIC"
        text += (
            f" Its unmeasured factors and paths were chosen from the same data by {rule}, so its p-values "
            "and fit indices are optimistic."
        )
        text += " Outliers were first removed by Grubbs' test." * ("outliers" in findings.tables)
    return text
