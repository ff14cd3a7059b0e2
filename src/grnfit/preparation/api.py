"""`prep`: from raw expression data and a large network to what `fit` takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Baseline, Expression, Scale, normalisation
from grnfit.expression.outliers import Among, remove_outliers
from grnfit.expression.profiles import gene_z_scores, profiles, sample_table
from grnfit.expression.statistics import any_change, significance_counts, time_statistics
from grnfit.network import Network, cutting
from grnfit.preparation.tables import edge_table, long_table
from grnfit.reading.aliases import Aliases, read_aliases
from grnfit.reading.expression import Deletions, Sources
from grnfit.reading.expression.merge import Measurements, each_source, read_measurements, with_mutants
from grnfit.reading.expression.scales import with_scale
from grnfit.reading.inputs import refuse_given
from grnfit.reading.matrices import Orientation
from grnfit.reading.naming import Naming
from grnfit.reading.networks import read_network
from grnfit.reading.provenance import files_among
from grnfit.reading.tables import Source
from grnfit.writing.folders import new_folder, write_csv

SCALES = (*Scale.all(), "ratio")  # "ratio" is fold changes, which need a logarithm and nothing more


@dataclass(frozen=True, eq=False)
class Prepared:
    """What `prep` made. A part that was not asked for is None."""

    expression: Expression | None = None
    statistics: pd.DataFrame | None = None
    any_change: pd.DataFrame | None = None
    significant_counts: pd.DataFrame | None = None
    size_factors: pd.DataFrame | None = None
    outliers: pd.DataFrame | None = None
    z_scores: pd.DataFrame | None = None
    network: Network | None = None
    inputs: tuple[Path, ...] = ()

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write each part as a CSV file of its name."""
        with new_folder(Path(folder), overwrite, self.inputs) as staging:
            for name, table in self._tables():
                write_csv(table, staging / f"{name}.csv", rounded=set(table.columns) - {"value", "time"})

    def _tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        if self.expression:
            yield "expression", long_table(self.expression)
        if self.network:
            yield "network", edge_table(self.network)
        yield from ((name, part) for name, part in vars(self).items() if isinstance(part, pd.DataFrame))

    def __str__(self) -> str:
        lines = []
        if self.expression and self.any_change is not None:
            lines.append(f"Log2 ratios of {len(self.expression.genes):,} genes")
            by_condition = self.any_change.groupby("condition")["q_moderated"]
            for condition in self.expression.conditions:
                q = by_condition.get_group(condition.name).dropna()
                verdict = f"{(q < 0.05).sum():,} of {len(q):,} genes change (moderated F test, q < 0.05)"
                lines.append(
                    f"  {condition.name}: {len(condition.times):,} samples; "
                    f"{verdict if len(q) else 'no tests, for want of replicates'}"
                )
        if self.network:
            lines.append(
                f"Network of {len(self.network.genes):,} genes and {len(self.network.edges):,} edges"
            )
        return "\n".join(lines)


def prep(
    expression: "Sources | Expression | None" = None,
    *,
    scale: str | None = None,
    baseline: Baseline | None = None,
    pseudocount: float | None = None,
    normalise: bool = False,
    outliers: Among | None = None,
    z_scores: bool = False,
    network: "Source | Network | None" = None,
    genes: str | Iterable[str] = (),
    neighbours: int = 0,
    largest_part: bool = False,
    orientation: Orientation | None = None,
    deleted: Deletions | None = None,
    samples: "Source | None" = None,
    names: "Source | None" = None,
    layer: str | None = None,
    series_are_replicates: bool = False,
) -> Prepared:
    """Turn expression data into log2 ratios with their statistics, cut a network down, or both.

    `scale` says what the values are: log2-ratio, ratio, log2, linear or counts. The last three are compared
    with time 0, and where there are mutants, `baseline` must say whose: "own" or "wild-type".
    The network is cut to `genes` and those within `neighbours` edges of them, then to its `largest_part`.
    """
    genes = [genes] if isinstance(genes, str) else list(genes)
    reading: dict[str, Any] = {
        "samples": samples,
        "layer": layer,
        "series_are_replicates": series_are_replicates,
    }
    steps: dict[str, Any] = {
        "pseudocount": pseudocount,
        "normalise": normalise,
        "outliers": outliers,
        "z_scores": z_scores,
    }
    cuts = {"genes": genes or None, "neighbours": neighbours or None, "largest_part": largest_part}
    if expression is None and network is None:
        raise InputError("Give --expression, --network or both.")

    faults, aliases, prepared, graph = Faults(), Aliases(), Prepared(), None
    with faults.collecting():
        aliases = read_aliases(names)
    with faults.collecting():
        if network is None:
            _refuse("need --network", orientation=orientation, **cuts)
        else:
            whole = read_network(network, orientation=orientation)
            naming = Naming(aliases, faults, whole)
            graph = _cut(naming.network(whole), naming.rename(genes, "--genes"), neighbours, largest_part)
    with faults.collecting():
        if expression is None:
            _refuse("need --expression", scale=scale, baseline=baseline, deleted=deleted, **reading, **steps)
        else:
            data = Naming(aliases, faults).expression(_read(expression, scale, baseline, deleted, reading))
            if graph:
                data = Naming(aliases, faults, graph).expression(data)
                _mention_mismatches(data, graph)
            prepared = _prepare(data, scale == "ratio", **steps)
    faults.raise_if_any()
    inputs = files_among(*each_source(expression), network, samples, names)
    return replace(prepared, network=graph, inputs=inputs)


def _refuse(reason: str, **options: Any) -> None:
    flags = {"--" + name.replace("_", "-"): value for name, value in options.items()}
    refuse_given(flags, flags, f"These options {reason}")


def _read(
    source: Any, scale: Any, baseline: Baseline | None, deleted: Deletions | None, reading: dict[str, Any]
) -> Expression:
    if scale not in (None, *SCALES):
        raise InputError(f"Unknown scale '{scale}'. Use --scale with one of: {listing(SCALES)}.")
    if isinstance(source, Expression):
        _refuse("are for files, and the expression data are already read", **reading)
        measurements = Measurements(source)
    else:
        measurements = read_measurements(source, **reading)
    data = with_scale(
        with_mutants(measurements, deleted or {}, baseline), "linear" if scale == "ratio" else scale
    )
    if scale == "ratio" or data.scale == "log2-ratio":
        return data
    return normalisation.choose_baseline(data, baseline, measurements.with_baseline)


def _prepare(
    data: Expression,
    are_ratios: bool,
    pseudocount: float | None,
    normalise: bool,
    outliers: Among | None,
    z_scores: bool,
) -> Prepared:
    factors = removed = None
    if data.scale == "counts":
        factors = normalisation.size_factors(profiles(data))
    if data.scale in ("linear", "counts"):
        data = normalisation.log_transform(data, pseudocount)
    elif pseudocount is not None:
        raise InputError(f"--pseudocount is for values that take a logarithm, and these are {data.scale}.")
    if are_ratios:
        data = replace(data, scale="log2-ratio")
    if normalise:
        data = normalisation.normalise_arrays(data)
    if outliers:
        data, removed = remove_outliers(data, outliers)
    ratios = normalisation.subtract_baselines(data) if data.scale == "log2" else data
    # Levels are tested, not their ratios, in which a lone sample at time 0 would pass for an exact 0.
    statistics = time_statistics(data)
    return Prepared(
        ratios,
        statistics,
        any_change(data),
        significance_counts(statistics),
        size_factors=None if factors is None else sample_table(data).assign(size_factor=factors),
        outliers=removed,
        z_scores=long_table(gene_z_scores(ratios)).rename(columns={"value": "z"}) if z_scores else None,
    )


def _cut(network: Network, genes: list[str], neighbours: int, largest_part: bool) -> Network:
    if genes:
        network = cutting.around(network, genes, neighbours)
    elif neighbours:
        raise InputError("--neighbours needs --genes, to say whose.")
    if largest_part:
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
