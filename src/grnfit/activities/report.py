"""The page of `grnfit activity`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from grnfit.activities.summary import doubts, findings, responding, verdict
from grnfit.activities.tables import Grid, time_label
from grnfit.errors import listing, plural
from grnfit.numerics import Floats
from grnfit.page.parts import ABURATANI, Page, PageTable, Section, rounded
from grnfit.results import Facts

_MOST_PROPOSALS = 30_000
_CAPTION = (
    "An activity is the log2 change that a regulator gives an average target. It is read from the targets, "
    "and not from the regulator's own mRNA. Red is more active than the reference, and blue less. A grey row "
    "marked (?) has too few known signs to tell a rise from a fall. Click a name, or look up any regulator."
)
_WHERE = "DIR is the folder of this report."
_REGULATORS = """Targets: how many were measured.
Score: how far they stand out from the genome, in standard deviations, at the condition and time where they \
do so most. The regulator acted before that time.
Q value: the share of false findings to expect among the regulators with this value or less.
Direction: up, down, or unknown where the network has too few signs. The score's sign then means nothing.
mRNA correlation: near 1 if the activity follows the regulator's own mRNA.
Confused with: regulators that share so many changing targets that the data cannot tell them apart.
Expressed: whether the data show its own mRNA. One that is not expressed is hardly the cause.
Finding: its place among the findings. Regulators that cannot be told apart share one."""
_EDGES = """Known sign: the network's, 1 to activate and -1 to repress.
Change: the target's log2 change where the regulator's score is largest.
Support: the probability that the edge acts in these data. An edge without it may act under other conditions.
Q value: the share of false findings to expect among the edges with this value or less.
Verdict: activates or represses; acts, if the sign is not settled; undetermined; or not measured.
Sign confidence: the probability of the likelier sign, given the known sign too.
Contradicts known sign: the edge acts, and the other sign is the likelier.
The weights and their intervals are in edges.csv."""
_PROPOSALS = """Probability: the chance that a network like yours would list this edge, had the gene been \
studied. It comes from genes that change together, and does not show binding.
Sign: 1 to activate, -1 to repress, and empty if the regulator's direction is not settled."""
_METHODS = (
    "Regulators' activities were estimated with grnfit {version} from {genes:,} genes. The genes' log2 "
    "changes, weighted by their moderated standard errors, were regressed on all regulons of at least "
    "{fewest_targets} measured targets at once, in a Bayesian linear model with a penalty of {penalty:g}. A "
    "score is a posterior mean over its standard deviation. Its p-value is the largest of those from the "
    "posterior, from random sets of genes and, where replicates allowed, from a moderated t test of the "
    "samples' activities. P-values were adjusted by the method of Benjamini and Hochberg. Where the design "
    "allowed, each edge was scored without its target's block of co-expressed genes, against decoy edges and "
    "the scatter of replicates, and its weight came from a sparse factor model fitted by variational Bayes."
)
_OTHER_METHODS = "The methods are those in the manual of grnfit {version}, with the settings below."
_EDGE_COLUMNS = [
    *("regulator", "target", "known_sign", "change", "support", "q_value", "verdict"),
    *("sign_confidence", "contradicts_known_sign"),
]


def opening(title: str, tables: Mapping[str, pd.DataFrame], facts: Any, next_step: Sequence[str]) -> Page:
    regulators = tables["regulators"]
    cards = {
        "Why this verdict?": _reasons(regulators, facts),
        **findings(tables, facts),
        "What to do next?": [*_advice(regulators, facts), *next_step, *[_WHERE] * bool(next_step)],
    }
    files = listing(re.findall(r"(?:^|; )(.+?) \(SHA-256 \w+\)", facts["inputs"]), 3)
    size = f"{plural(facts['genes'], 'gene')} and {plural(facts['samples'], 'sample')}"
    title = f"{title} in {files}: {size}" if files else f"{title} in {size}"
    shown = {heading: lines for heading, lines in cards.items() if lines}
    return Page(title, verdict(regulators, facts), shown)


def _reasons(regulators: pd.DataFrame, facts: Facts) -> list[str]:
    tested = (
        "Each regulator's targets were compared with random sets of genes"
        + " and with the noise between replicates" * facts["replicated"]
        + (". The q-value is the share of false findings to expect." if facts["replicated"] else ".")
    )
    if responding(regulators).empty:
        return [tested]
    clear = "The strongest regulators each have enough targets, and can be told from the others."
    return [
        *(doubts(regulators, facts).values() or [clear]),
        tested,
        "A response shows that a regulator's listed targets change together. That the regulator causes it "
        "is an inference from the network.",
    ]


def _advice(regulators: pd.DataFrame, facts: Facts) -> list[str]:
    found = responding(regulators)
    if found.empty:
        return [
            "Check that the network suits this organism and tissue, and that most of its targets were found "
            "in the data. More replicates or time points would show weaker responses."
        ]
    top = found.iloc[0]
    rivals = f" That would also tell it from {listing(top.confused_with.split('; '), 3)}."
    return [
        *["Repeat the experiment with replicates."]
        * (not (facts["replicated"] or facts.get("from_statistics"))),
        f"To test the strongest response, delete or knock down {top.regulator} and measure its targets "
        f"beside the wild type.{rivals * bool(top.confused_with)}",
    ]


def activity_page(
    opening: Page, figure: Figure, tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]
) -> Page:
    edges = tables["edges"][_EDGE_COLUMNS].sort_values("support", ascending=False, kind="stable")
    proposals, note, proposed = tables["proposals"], _PROPOSALS, "Proposed targets"
    if len(proposals) > _MOST_PROPOSALS:
        proposed += f" above {proposals.probability.iloc[_MOST_PROPOSALS]:.2g}"
        note += (
            f"\nThis page has the likeliest {_MOST_PROPOSALS:,} of the {len(proposals):,} in proposals.csv."
        )
    listed = {
        "Regulators": PageTable(
            "All regulators", _short(tables["regulators"]), _REGULATORS, role="regulators"
        ),
        "Edges": PageTable("The network's edges", _short(edges), _EDGES, role="prior"),
        "Proposals": PageTable(
            "Edges that the network lacks", _short(proposals.head(_MOST_PROPOSALS)), note, role="proposals"
        ),
    }
    settings = pd.DataFrame({"name": list(facts), "value": list(map(str, facts.values()))})
    sections = [
        Section("Activities", [_CAPTION], "regulators", figure),
        *(Section(title, tables=[table]) for title, table in listed.items()),
        Section(
            "Methods",
            [(_METHODS if "directions" in facts else _OTHER_METHODS).format_map(facts)],
            tables=[PageTable("Settings", settings, folded=True)],
            references=[ABURATANI],
        ),
    ]
    data = _page_data(tables, facts["time_unit"]) | {
        "significant": facts["significant"],
        "proposed": proposed,
    }
    return replace(opening, sections=sections, data=data, script="regulators.js")


def _short(table: pd.DataFrame) -> pd.DataFrame:
    """The page shows three digits, and more would only add to its size."""
    numbers = table.select_dtypes(float).drop(columns="time", errors="ignore")
    return table.assign(**{str(name): numbers[name].map(lambda x: rounded(x, 3)) for name in numbers})


def _page_data(tables: Mapping[str, pd.DataFrame], time_unit: str) -> dict[str, Any]:
    grid, named = Grid.of(tables["activities"]), tables.get("other_names")
    return {
        "other_names": {} if named is None else named.groupby("gene").other_name.agg(list).to_dict(),
        "genes": list(map(str, tables["regulators"].regulator)),
        "scored": list(map(str, grid.regulators)),
        "conditions": grid.conditions,
        "times": [rounded(time, 6) for time in grid.times],
        "courses": [columns.tolist() for columns in grid.courses.values()],
        "states": grid.states.tolist(),
        **{name: _rows(grid.values(name)) for name in ("activity", "lower", "upper", "mrna")},
        "time": time_label(time_unit),
    }


def _rows(values: Floats) -> list[list[float | None]]:
    return [[value if math.isfinite(value) else None for value in row] for row in values.round(3).tolist()]
