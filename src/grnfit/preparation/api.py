"""`prep`: from raw expression data and a large network to what `fit` takes."""

from dataclasses import replace
from typing import Unpack

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Expression, Scale, normalisation
from grnfit.expression.corrections import corrected
from grnfit.expression.normalisation import require_levels
from grnfit.expression.outliers import remove_outliers
from grnfit.expression.profiles import gene_z_scores, profiles, sample_table
from grnfit.expression.scales import LINEAR, LOG2_RATIO
from grnfit.expression.statistics import any_change, significance_counts, time_statistics
from grnfit.network import Network, cutting
from grnfit.options import given, takes
from grnfit.preparation.options import Cuts, PrepOptions, Steps
from grnfit.preparation.result import Prepared, long_table
from grnfit.reading.experiment import files_among
from grnfit.reading.expression import Sources
from grnfit.reading.expression.merge import each_source, read_measurements, with_mutants, with_signed_scale
from grnfit.reading.headings import requesting
from grnfit.reading.naming import Aliases, NameResolver, read_aliases
from grnfit.reading.networks import read_edges
from grnfit.reading.options import ExpressionLayout, Table
from grnfit.reading.tables import Request, Source


def stated_scale(name: str | None) -> tuple[Scale | None, bool]:
    """The scale to read the values on, and whether they are fold changes, which need only a logarithm."""
    if name == "ratio":
        return LINEAR, True
    if name not in (None, *Scale.all()):
        raise InputError(f"Unknown scale '{name}'. Use --scale with one of: {listing(Scale.all())}, ratio.")
    return None if name is None else Scale.named(name), False


@takes(PrepOptions)
def prep(
    expression: "Sources | Expression | None" = None,
    *,
    network: "Source | Network | None" = None,
    **options: Unpack[PrepOptions],
) -> Prepared:
    """Turn expression data into log2 ratios with their statistics, cut a network down, or both.

    `scale` says what the values are: log2-ratio, ratio, log2, linear or counts. The last three are compared
    with time 0, and where there are mutants, `baseline` must say whose: "own" or "wild-type".
    The network is cut to `genes` and those within `neighbours` edges of them, then to its `largest_part`.
    """
    options["genes"] = [options["genes"]] if isinstance(options["genes"], str) else [*options["genes"]]
    if expression is None and network is None:
        raise InputError("Give --expression, --network or both.")
    with requesting(options["column"]) as request:
        return _prep(expression, network, options, request)


def _prep(expression: Table, network: Table, options: PrepOptions, request: Request) -> Prepared:
    faults, aliases, prepared, graph = Faults(), Aliases(), Prepared(), None
    with faults.collecting():
        aliases = read_aliases(options["names"], request)
    with faults.collecting():
        if network is None:
            _refuse("need --network", given(Cuts, options), "column")
        else:
            listed = read_edges(network, options["orientation"], request)
            whole = network if isinstance(network, Network) else listed.caseless()
            if not (signs := listed.signs()).objection and any(signs.values):
                notices.warning(
                    f"The prepared network leaves out the signs of {listed.name}. To use them, give that "
                    "table as --signs."
                )
            naming = NameResolver(aliases, faults, whole)
            graph = _cut(naming.network(whole), naming.rename(list(options["genes"]), "--genes"), options)
    with faults.collecting():
        if expression is None:
            flags = given(Steps, options) | given(ExpressionLayout, options)
            _refuse("need --expression", flags, "names", "column")
        else:
            scale, are_ratios = stated_scale(options["scale"])
            data = NameResolver(aliases, faults).expression(
                _read(expression, scale, are_ratios, options, request)
            )
            if graph:
                data = NameResolver(aliases, faults, graph).expression(data)
                _mention_mismatches(data, graph)
            prepared = _prepare(data, are_ratios, options)
    faults.raise_if_any()
    inputs = files_among(*each_source(expression), network, options["samples"], options["names"])
    return replace(prepared, network=graph, inputs=inputs)


def _refuse(reason: str, flags: dict[str, str], *allowed: str) -> None:
    if idle := [flag for name, flag in flags.items() if name not in allowed]:
        raise InputError(f"These options {reason}: {listing(idle)}.")


def _read(
    source: "Sources | Expression",
    scale: Scale | None,
    are_ratios: bool,
    options: PrepOptions,
    request: Request,
) -> Expression:
    if isinstance(source, Expression):
        reason = "are for files, and the expression data are already read"
        _refuse(reason, given(ExpressionLayout, options), "names", "deleted", "time_unit")
    found = read_measurements(source, options, scale, request)
    baseline = options["baseline"]
    data = with_signed_scale(with_mutants(found, options["deleted"] or {}, baseline), scale)
    require_levels(data, "Correct them, or change --scale.")
    data = corrected(data)
    if designed := [one.name for one in data.conditions if one.forced or one.stimulus or one.control]:
        raise InputError(
            f"A prepared table cannot hold a stimulus, forced gene or control strain: {listing(designed)}. "
            "Give the data and their sample sheet straight to `grnfit fit`, or leave those columns out."
        )
    if are_ratios or data.scale.relative:
        return data
    return normalisation.choose_baseline(data, baseline, found.with_baseline)


def _prepare(data: Expression, are_ratios: bool, steps: Steps) -> Prepared:
    factors = removed = z_scores = None
    if data.scale.counted:
        factors = sample_table(data).assign(size_factor=normalisation.size_factors(profiles(data)))
    if not data.scale.logged:
        data = normalisation.log_transform(
            data, steps["pseudocount"] or 0.0 if are_ratios else steps["pseudocount"]
        )
    elif steps["pseudocount"] is not None:
        raise InputError(f"--pseudocount is for values that take a logarithm, and these are {data.scale}.")
    if are_ratios:
        data = replace(data, scale=LOG2_RATIO)
    if steps["normalise"]:
        data = normalisation.normalise_arrays(data)
    if steps["outliers"]:
        data, removed = remove_outliers(data, steps["outliers"])
    ratios = data if data.scale.relative else normalisation.subtract_baselines(data)
    if steps["z_scores"]:
        z_scores = long_table(gene_z_scores(ratios)).rename(columns={"value": "z"})
    # Levels are tested, not their ratios, in which a lone sample at time 0 would pass for an exact 0.
    statistics = time_statistics(data)
    return Prepared(
        ratios, statistics, any_change(data), significance_counts(statistics), factors, removed, z_scores
    )


def _cut(network: Network, genes: list[str], cuts: Cuts) -> Network:
    if genes:
        network = cutting.around(network, genes, cuts["neighbours"])
    elif cuts["neighbours"]:
        raise InputError("--neighbours needs --genes, to say whose.")
    if cuts["largest_part"]:
        network = cutting.largest_part(network)
    if not network.edges:
        raise InputError(f"No edge joins {listing(network.genes)}. Choose more genes, or add --neighbours 1.")
    joined = {gene for edge in network.edges for gene in edge}
    if lone := [gene for gene in network.genes if gene not in joined]:
        notices.warning(f"Genes with no edge were left out of the network: {listing(lone)}.")
    return network.subnetwork(joined)


def _mention_mismatches(expression: Expression, network: Network) -> None:
    if set(network.genes).isdisjoint(expression.genes):
        notices.warning(
            f"No gene of the network ({listing(network.genes, 3)}) is in the expression data "
            f"({listing(expression.genes, 3)}). A fit will need --names to match them."
        )
    deleted = dict.fromkeys(gene for condition in expression.conditions for gene in condition.deleted)
    if lost := [gene for gene in deleted if gene not in network.regulators]:
        notices.warning(f"A fit needs each deleted gene in the network, which lacks {listing(lost)}.")
