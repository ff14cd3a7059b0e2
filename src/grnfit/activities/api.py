"""`grnfit.activity`: from a prior network and a genome's data to a result."""

from typing import Unpack

import numpy as np
import pandas as pd

from grnfit.activities import constants, tables
from grnfit.activities.edges import find_edges
from grnfit.activities.options import ActivityOptions
from grnfit.activities.regulons import Regulons
from grnfit.activities.responses import find_responses
from grnfit.activities.result import Activities
from grnfit.activities.summary import summary
from grnfit.activities.tables import core_network
from grnfit.errors import InputError, listing, notices
from grnfit.expression import Expression
from grnfit.expression.design import Experiment
from grnfit.expression.normalisation import OFFSET_QUANTILE, in_log2, require_levels
from grnfit.expression.study import Study
from grnfit.options import only, takes
from grnfit.reading.activity_result import kept_data, why_no_fit
from grnfit.reading.experiment import provenance, read_with_aliases
from grnfit.reading.options import GenomeInputs, Table
from grnfit.reading.statistics import read_statistics
from grnfit.results import Facts
from grnfit.tasks import running
from grnfit.tasks.options import Running
from grnfit.writing.common_names import CommonNames

_MOST_MISSING, _MOST_LISTED = 0.5, 0.5
_FEWEST_GENES, _FEWEST_IF_ALL_TARGETS = 100, 500


@takes(ActivityOptions)
def activity(network: Table, expression: Table = None, **options: Unpack[ActivityOptions]) -> Activities:
    """Find which regulators respond, which of their edges act, and which edges are missing.

    `network` is a prior, whose column of signs is used if it has one. `expression` holds all measured genes,
    in groups of replicates or in time courses. `statistics` may take its place.
    """
    inputs, stated = only(GenomeInputs, options), None
    if options["statistics"] is None:
        study, aliases = read_with_aliases(network, expression, inputs, genome=True)
    elif expression is None:
        study, stated = read_statistics(network, options["statistics"], inputs)
    else:
        raise InputError(
            "Give either --expression or --statistics. With the samples, the tests are stricter."
        )
    data = study.genome
    if treated := [series.name for series in data.conditions if series.stimulus]:
        notices.warning(
            f"Each treatment is a course of its own ({listing(treated)}). Activities are read from the "
            "samples, so the stimulus's window matters only to `grnfit fit`."
        )
    silent = set(stated.silent) if stated else _unexpressed(data)
    experiment = _usable(data, silent)
    errors = stated.errors[pd.Index(stated.genes).get_indexer(experiment.genes)] if stated else None
    regulons = Regulons.of(study.network, study.signs, experiment.genes)
    _check(study, experiment, regulons)
    expressed = _expressed(study, silent, bool(stated))
    listed = pd.DataFrame(study.network.edges, columns=["regulator", "target"])
    listed["known_sign"] = pd.array([study.signs.get(edge) for edge in study.network.edges], "Int64")
    with running(**only(Running, options)) as runner:
        responses = find_responses(experiment, regulons, errors, expressed.index[expressed == "no"], runner)
        edges = find_edges(listed, experiment, regulons, runner)
    found = {
        "regulators": tables.regulator_table(study.network, experiment, regulons, responses, expressed),
        "activities": tables.activity_table(experiment, regulons, responses),
        "edges": tables.with_changes(edges.edges, experiment, regulons, responses),
        "proposals": edges.proposals,
    }
    for name in ("regulators", "activities"):
        found[name] = found[name].assign(**data.unit_column)
    deleted = {
        gene for series in data.conditions for gene in series.perturbed if np.isfinite(series.times).any()
    }
    found["core"] = core_network(found["regulators"], found["edges"], set(experiment.genes), silent, deleted)
    if not stated:
        found |= tables.sample_tables(experiment, regulons, responses)
    if pairs := [(gene, name) for gene, names in study.other_names for name in names]:
        found["other_names"] = pd.DataFrame(pairs, columns=["gene", "other_name"])
    facts: Facts = {
        "genes": len(experiment.genes),
        "samples": len(found.get("sample_activities", experiment.group)),
        "replicated": experiment.df > 0,
        "from_statistics": bool(stated),
        "scale": str(data.scale),
        "time_unit": data.time_unit or "",
        "directions": edges.directions,
        "why_no_fit": why_no_fit(data, bool(stated)),
    }
    settings = {name.lower(): value for name, value in vars(constants).items() if name.isupper()}
    settings["offset_quantile"] = OFFSET_QUANTILE
    recorded = {**facts, **settings, **provenance(study.files, options["seed"])}
    kept = b"" if facts["why_no_fit"] else kept_data(data, aliases)
    return Activities(
        "Regulators' activities", summary(found, facts), found, recorded, study.files, data=kept
    ).named(CommonNames(study.common_names))


def _unexpressed(data: Expression) -> set[str]:
    """The genes that have next to no counts, or a level of 0, in every group of samples."""
    if data.scale.logged or data.scale.relative:
        return set()
    highest = np.fmax.reduce(Experiment(data).means, axis=1)
    silent = highest < constants.FEWEST_COUNTS if data.scale.counted else highest == 0
    return set(np.array(data.genes)[silent].tolist())


def _expressed(study: Study, silent: set[str], stated: bool) -> pd.Series:
    """Per regulator: yes, no, or unknown where an absent row need not mean an absent mRNA."""
    names = pd.Index(study.network.regulators)
    listed = names.isin(study.genome.genes)
    # Such tables are cut to the expressed genes, unless they name the regulators in another way.
    absent = ~listed & (stated or study.genome.scale.counted) & (listed.mean() >= _MOST_LISTED)
    return pd.Series(np.select([absent | names.isin(silent), listed], ["no", "yes"], "unknown"), names)


def _usable(data: Expression, silent: set[str]) -> Experiment:
    """Without perturbed genes in their own strains, and genes with too many gaps or no change at all."""
    require_levels(data, "Correct them, or change --scale.")
    data = in_log2(data).without_perturbed()
    whole = Experiment(data)
    if (samples := whole.group.size) == 1 and not data.scale.relative:
        raise InputError("Activities need at least 2 samples to compare, and there is 1.")
    parts = [series.values for series in data.conditions]
    highest, lowest = (end.reduce([end.reduce(part, 1) for part in parts]) for end in (np.fmax, np.fmin))
    missing = 1 - sum(np.count_nonzero(~np.isnan(part), axis=1) for part in parts) / samples
    genes, usable = np.array(data.genes), (highest > lowest) & (missing < _MOST_MISSING)
    if data.scale.relative and not whole.df:  # each column is a whole comparison
        usable = np.fmax(highest, -lowest) > 0 if samples > 1 else missing == 0
    if not (usable := usable & ~pd.Index(genes).isin(silent)).all():
        notices.warning(
            f"Left out, since they are not expressed, never change or lack half of their values: "
            f"{listing(genes[~usable].tolist(), 4)}."
        )
    if not usable.any():
        raise InputError("No gene changes between the samples. Check that the columns hold different data.")
    experiment = whole if usable.all() else Experiment(data.for_genes(genes[usable].tolist()))
    if not experiment.compared.any():
        raise InputError(
            "All samples are replicates of one state, so nothing changes. Give two times or conditions."
        )
    return experiment


def _check(study: Study, experiment: Experiment, regulons: Regulons) -> None:
    genes, targets = len(experiment.genes), np.unique(regulons.target).size
    named = [target for _, target in study.network.edges]
    other_names = (
        f"The network has {listing(dict.fromkeys(named), 3)}, and the data {listing(experiment.genes, 3)}. "
        "Check that both are of one organism, and map other identifiers with --names."
    )
    if not targets:
        raise InputError(f"No target of the network is in the expression data. {other_names}")
    outside = len(set(experiment.genes).difference(study.network.genes))
    if genes < (_FEWEST_GENES if outside else _FEWEST_IF_ALL_TARGETS):
        raise InputError(
            f"The data hold {genes:,} genes, {outside:,} of them outside the network. Activities are read "
            "against the rest of the genome, so give the table of all measured genes. For these genes alone, "
            "use `grnfit fit`."
        )
    if not regulons.scored.size:
        raise InputError(
            f"No regulator has {constants.FEWEST_TARGETS} measured targets, which a score needs: "
            f"{targets:,} of the network's {len(set(named)):,} targets are in the data. {other_names}"
        )
    if not outside:
        notices.warning(
            "Every gene of the data is in the network. Each regulon is compared with the other genes, so the "
            "table of the whole genome would give a fairer test."
        )
