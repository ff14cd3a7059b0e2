"""The page of `grnfit activity`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from grnfit.activities.figures import heat_map
from grnfit.activities.summary import advice, doubts, findings, responding, responses
from grnfit.activities.tables import Grid, time_label
from grnfit.errors import listing, plural
from grnfit.page.parts import ABURATANI, Page, PageTable, Section
from grnfit.results import Facts
from grnfit.writing.encoding import significant

_MOST_PROPOSALS, _LEAST_PROBABILITY = 30_000, 0.1
_FIRST_CAPTION = "Each regulator's activity is read from its targets, and not from its own mRNA."
_CAPTION = (
    "An activity is the log2 change that a regulator gives an average target. It is read from the targets, "
    "and not from the regulator's own mRNA. Red is more active than the reference, and blue less. A dot "
    "marks a response. A grey row "
    "marked (?) has too few known signs to tell a rise from a fall. Click a name, or look up any regulator."
)
_RESPONSES = """A row for each condition and direction in which a regulator responds, at its clearest.
Q value: among the regulators in that condition, at that time."""
_REGULATORS = """Targets: how many were measured.
Score: how far they stand out from the genome, in standard deviations, at the condition and time where they \
do so most. The regulator acted before that time.
Q value: the share of false findings to expect among the regulators with this value or less.
Peak direction: up, down, or unknown where the network has too few signs. The score's sign then means nothing.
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


def opening(page: Page, tables: Mapping[str, pd.DataFrame], facts: Facts) -> Page:
    regulators = tables["regulators"]
    test = advice(regulators, facts)
    cards = {
        "How sure is this?": _reasons(regulators, facts),
        **findings(tables, facts),
        "What would test it?": [test] * (test != page.next_step),
    }
    files = listing(re.findall(r"(?:^|; )(.+?) \(SHA-256 \w+\)", facts["inputs"]), 3)
    cards["How sure is this?"] += [f"The files read were {files}."] * bool(files)
    columns = plural(facts["samples"], "contrast" if facts.get("from_statistics") else "sample")
    title = f"{page.title} in {plural(facts['genes'], 'gene')} and {columns}"
    return replace(page, title=title, cards={heading: lines for heading, lines in cards.items() if lines})


def _reasons(regulators: pd.DataFrame, facts: Facts) -> list[str]:
    tested = (
        "Each regulator's targets were compared with random sets of genes"
        + " and with the noise between replicates" * facts["replicated"]
        + (". The q-value is the share of false findings to expect." if facts["replicated"] else ".")
    )
    if responding(regulators).empty:
        return [tested]
    return [
        *doubts(regulators, facts),
        tested,
        "A response shows that a regulator's listed targets change together. That the regulator causes it "
        "is an inference from the network.",
    ]


def activity_page(
    opening: Page, figure: Figure, tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]
) -> Page:
    edges = tables["edges"][_EDGE_COLUMNS].sort_values("support", ascending=False, kind="stable")
    every, regulators, activities = tables["proposals"], tables["regulators"], tables["activities"]
    proposals = every[every.probability >= _LEAST_PROBABILITY].head(_MOST_PROPOSALS)
    least = proposals.probability.min() if len(proposals) == _MOST_PROPOSALS else _LEAST_PROBABILITY
    note = f"{_PROPOSALS}\nThis page has those from {least:.2g} up. proposals.csv has all {len(every):,}."
    # The only condition has the name of its file, which says nothing.
    idle = ["condition"] * (activities.condition.nunique() == 1)
    idle += ["time", "time_unit"] * (not activities.time.count())
    # Under their own names these columns would be filters, which would miss a response away from the peak.
    peaks = {name: f"peak_{name}" for name in ("condition", "direction")}
    every_regulator = _short(regulators.drop(columns=idle, errors="ignore")).rename(columns=peaks)
    where = _short(_clearest(regulators, activities).drop(columns=idle, errors="ignore"))
    listed = {
        "Regulators": [
            *[PageTable("Who responds where", where, _RESPONSES, role="responses")] * bool(len(where)),
            PageTable("All regulators", every_regulator, _REGULATORS, bool(len(where)), "regulators"),
        ],
        "Edges": [PageTable("The network's edges", _short(edges), _EDGES, role="prior")],
        "Proposals": [PageTable("Edges that the network lacks", _short(proposals), note, role="proposals")],
    }
    # The first format's options name the folders of whoever ran it.
    rows = [(name, str(fact)) for name, fact in facts.items() if name != "fit_options"]
    settings, whole = (
        pd.DataFrame(rows, columns=["name", "value"]),
        heat_map(regulators, activities, facts["time_unit"]),
    )
    sections = [
        Section("Activities", [_CAPTION], "regulators", whole),
        *(Section(title, tables=own) for title, own in listed.items()),
        Section(
            "Methods",
            [(_METHODS if "directions" in facts else _OTHER_METHODS).format_map(facts)],
            tables=[PageTable("Settings", settings, folded=True)],
            references=[ABURATANI],
        ),
    ]
    data = _page_data(tables, facts["time_unit"]) | {
        "significant": facts["significant"],
        "proposed": f"Proposed targets with a probability from {least:.2g}",
    }
    return replace(
        opening, figure=figure, caption=_FIRST_CAPTION, sections=sections, data=data, script="regulators.js"
    )


def _clearest(regulators: pd.DataFrame, activities: pd.DataFrame) -> pd.DataFrame:
    keys, place = ["regulator", "condition", "direction"], pd.Index(regulators.regulator).get_indexer
    found = responses(regulators, activities).sort_values("score", key=abs, ascending=False, kind="stable")
    found = found.drop_duplicates(keys).sort_values("regulator", key=place, kind="stable")
    return found.filter([*keys, "time", "activity", "lower", "upper", "q_value"])


def _short(table: pd.DataFrame) -> pd.DataFrame:
    """The page shows three digits, and more would only add to its size."""
    numbers = table.select_dtypes(float).drop(columns="time", errors="ignore")
    return table.assign(**{str(name): significant(numbers[name].to_numpy(), 3) for name in numbers})


def _page_data(tables: Mapping[str, pd.DataFrame], time_unit: str) -> dict[str, Any]:
    grid, named = Grid.of(tables["activities"]), tables.get("other_names")
    return {
        "other_names": {} if named is None else named.groupby("gene").other_name.agg(list).to_dict(),
        "genes": list(map(str, tables["regulators"].regulator)),
        "scored": list(map(str, grid.regulators)),
        "conditions": grid.conditions,
        "times": significant(grid.times, 6),
        "courses": [columns.tolist() for columns in grid.courses.values()],
        "states": grid.states.tolist(),
        **{
            name: np.ascontiguousarray(grid.values(name).round(3))
            for name in ("activity", "lower", "upper", "mrna")
        },
        "time": time_label(time_unit),
    }
