"""The time courses of one or more tables, as one `Expression`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression import Condition, Expression, Scale
from grnfit.expression.corrections import corrected
from grnfit.expression.scales import OWN, WILD_TYPE, Baseline
from grnfit.numerics import Floats
from grnfit.options import takes
from grnfit.reading.expression.datasets import each_source, open_expression
from grnfit.reading.expression.design import with_control, with_shared_starts
from grnfit.reading.expression.formats import ExpressionSource
from grnfit.reading.expression.layouts import read_blocks, with_row_per_sample
from grnfit.reading.expression.references import in_named_groups, with_references
from grnfit.reading.expression.samples import Intervention, SampleBlock, split_genes
from grnfit.reading.expression.sheet import SampleSheet
from grnfit.reading.headings import (
    CHANGE,
    CONDITION,
    ERROR,
    P_VALUE,
    SQUARED_STATISTIC,
    STATISTIC,
    TIME,
    requesting,
)
from grnfit.reading.names import Spellings, name_key
from grnfit.reading.naming import NameResolver, read_aliases
from grnfit.reading.options import Deletions, ExpressionInputs, ExpressionLayout
from grnfit.reading.stimulus import in_time_unit, scaled
from grnfit.reading.tables import Request, Source, Table, check_cells, check_counts, path_of, read_table
from grnfit.reading.times import SECONDS, finest

LARGEST_LOG2 = 64  # no instrument spans 2 ** 64
_ENOUGH_SIGNS = 12  # so many ratios are seldom all positive


def with_signed_scale(expression: Expression, scale: str | None) -> Expression:
    """Where no scale is stated, the data are log2 ratios, and must look it."""
    if scale or not expression.scale.relative:
        return _on_scale(expression, Scale.named(scale or expression.scale))
    objections = {
        series.name: objection
        for series in expression.conditions
        if (objection := _objection(series, expression))
    }
    if objections:
        raise InputError(
            f"The values of {listing(objections, 3)} do not look like log2 ratios against time 0: "
            f"{next(iter(objections.values()))}. Say what they are with --scale log2, linear or counts, "
            "or turn them into ratios with `grnfit prep`. If they are log2 ratios, say --scale log2-ratio."
        )
    return expression


def _on_scale(expression: Expression, scale: Scale) -> Expression:
    """The data on a stated scale, unless their values rule it out."""
    faults, problem = Faults(), "too large for a logarithm" if scale.logged else "negative"
    for condition in expression.conditions:
        values = condition.values
        wrong = (
            (values > LARGEST_LOG2) | (values < -LARGEST_LOG2)
            if scale.logged
            else (values < 0) & scale.counted
        )
        if wrong.any():
            row, sample = np.argwhere(wrong)[0]
            faults.add(
                f"Condition {condition.name} cannot be on the scale {scale}: {wrong.sum():,} values "
                f"are {problem}, such as {values[row, sample]:g} for {expression.genes[row]} "
                f"{_when(condition, sample)}. Correct them, or change --scale."
            )
    faults.raise_if_any()
    return replace(expression, scale=scale)


def _when(condition: Condition, sample: int | np.intp) -> str:
    time = condition.times[sample]
    return f"at time {time:g}" if np.isfinite(time) else f"in sample {sample + 1}"


def _objection(condition: Condition, expression: Expression) -> str | None:
    values, seen = condition.values, np.isfinite(condition.values)
    start = values[:, condition.times == 0][seen[:, condition.times == 0]]
    if not (count := np.count_nonzero(seen)):
        return None
    least, largest = values.min(where=seen, initial=np.inf), values.max(where=seen, initial=-np.inf)
    if max(-least, largest) > LARGEST_LOG2:
        row, sample = np.unravel_index(np.nanargmax(np.abs(values)), seen.shape)
        return f"{expression.genes[row]} is {values[row, sample]:g} {_when(condition, sample)}"
    positive = least >= 0
    if start.size and condition.baseline.own:
        level = start.mean()
        mostly_high = 2 * np.count_nonzero(start > 1) >= start.size and np.median(start) > 1
        if mostly_high or (positive and level > min(0.5, values.mean(where=seen) / 4)):
            return f"at time 0 they average {level:.3g}, where a log2 ratio is 0"
    elif 2 * np.count_nonzero(values > 5) >= count and (middle := np.median(values[seen])) > 5:
        return f"half of them are above {middle:.3g}"
    elif positive and count >= _ENOUGH_SIGNS and largest > 0:
        return f"none of the {count:,} is negative"
    return None


Sources: TypeAlias = "Source | Sequence[Source]"


@dataclass(frozen=True)
class ExpressionFiles:
    """Expression data with the files that each condition came from."""

    expression: Expression
    files: tuple[tuple[Path, str], ...] = ()  # (file, a condition read from it)

    @property
    def with_baseline(self) -> frozenset[str]:
        return frozenset(one.name for one in self.expression.conditions if one.baseline_stated)


@takes(ExpressionInputs)
def read_expression(source: Sources, **options: Unpack[ExpressionInputs]) -> Expression:
    """Read expression tables, GEO series matrices or AnnData, and merge them on their genes' names.

    With `names`, genes take their systematic name, or else their standard one. With no `scale`, the values
    are not judged here, and a fit refuses them if they cannot be log2 ratios. `deleted` maps a file or a
    condition to the gene or genes deleted in it.
    """
    faults, aliases = Faults(), None
    with requesting(options["column"]) as request:
        with faults.collecting():
            aliases = read_aliases(options["names"], request)
        with faults.collecting():
            expression = time_courses(source, options, request, faults)
            if options["scale"]:
                expression = corrected(with_references(with_signed_scale(expression, options["scale"])))
            if aliases and options["names"] is not None:
                expression = NameResolver(aliases, faults).expression(expression)
        faults.raise_if_any()
    return expression


def time_courses(
    source: "Sources | Expression", options: ExpressionInputs, request: Request, faults: Faults
) -> Expression:
    """The data under their tables' own names, with their scale not yet judged."""
    measurements = _measurements(source, options, options["scale"], request, options.get("control"))
    with faults.collecting():
        return with_mutants(measurements, options["deleted"] or {}, options.get("baseline"))
    return measurements.expression  # for the later checks


def read_measurements(
    source: "Sources | Expression", options: ExpressionLayout, scale: str | None, request: Request
) -> ExpressionFiles:
    """Time courses alone, as the tables state them."""
    found = _measurements(source, options, scale, request, None)
    if not found.expression.courses and not isinstance(source, Expression):
        raise InputError(
            "The samples have no times. Add those, or compare the groups with `grnfit activity`."
        )
    return found


def _measurements(
    source: "Sources | Expression",
    options: ExpressionLayout,
    scale: str | None,
    request: Request,
    control: str | None,
) -> ExpressionFiles:
    if not isinstance(source, Expression):
        found = _merged(each_source(source), options, scale, request, control)
    elif options["samples"] is None and options["layer"] is None:
        conditions = (
            with_shared_starts(with_control(source.conditions, control)) if control else source.conditions
        )
        found = ExpressionFiles(replace(source, conditions=conditions))
    else:
        raise InputError("The expression data are already read. Give samples and layer to read_expression.")
    return replace(found, expression=in_time_unit(found.expression, options["time_unit"]))


def _merged(
    sources: list[Any], options: ExpressionLayout, scale: str | None, request: Request, control: str | None
) -> ExpressionFiles:
    if not sources:
        raise InputError("No expression table was given.")
    faults, samples = Faults(), options["samples"]
    request = replace(request, counted=bool(scale and Scale.named(scale).counted))
    sheet = None if samples is None else SampleSheet(read_table(samples, "samples", request), faults)
    named: dict[str, list[SampleBlock]] = {}
    spellings: dict[str, str] = {}
    files, read = [], 0
    for one, stem in zip(sources, source_names(sources), strict=True):
        with faults.collecting():
            what = "expression" if len(sources) == 1 else f"expression ({stem})"
            dataset = open_expression(one, what, request, options["layer"], scale, sources)
            for block in _blocks(dataset, sheet, options["series_are_replicates"], faults):
                name = block.group.label or ("counts" if dataset.counter else stem)
                name += f" {block.series}" if block.series else ""
                name = spellings.setdefault(name_key(name), name)
                named.setdefault(name, []).append(block)
                if dataset.path:
                    files.append((dataset.path, name))
            read += 1
    if sheet and read == len(sources):
        sheet.report_unmatched()
    faults.raise_if_any()

    blocks = [block for parts in named.values() for block in parts]
    units = {block.unit for block in blocks}
    unit = finest(units)
    if len(units - {None}) > 1:
        if None in units:
            raise InputError(
                "The expression tables use several units of time, so each needs to state its own."
            )
        notices.warning(f"The expression tables use several units of time. All were converted to {unit}.")
    genes = Spellings.of_rows(*(block.genes for block in blocks))
    width = sum(len(block.times) for block in blocks)
    check_counts("The expression input", genes=len(genes.names), samples=width)
    check_cells("The expression input", len(genes.names) * width)
    conditions = tuple(_condition(name, parts, genes, unit) for name, parts in named.items())
    conditions, split = in_named_groups(conditions, genes.names, control)
    files = [(path, part) for path, name in files for part in dict.fromkeys(split.get(name, [name]))]
    conditions = with_control(conditions, control) if control else conditions
    if control or any(block.group.intervention for block in blocks):
        conditions = with_shared_starts(conditions)
    return ExpressionFiles(Expression(genes.names, conditions, time_unit=unit), tuple(files))


def _blocks(
    dataset: ExpressionSource, sheet: SampleSheet | None, replicates: bool, faults: Faults
) -> list[SampleBlock]:
    table = dataset.table
    refuse_statistics(table)
    table = table if table.request.needs_times else with_row_per_sample(table)
    if sheet is None and dataset.sheet:
        sheet = SampleSheet(dataset.sheet, faults)
    if sheet:
        blocks = sheet.blocks(table, dataset.path)
    elif dataset.facts or dataset.counter:
        raise InputError(
            f"{'Each file' if dataset.counter else table.name} needs a sample sheet to give each "
            f"sample's condition or time. {dataset.sheet_advice}"
            + f" If obs has them, give {CONDITION.advice} or {TIME.advice}."
            * (table.origin == "frame" and not dataset.counter)
        )
    else:
        blocks = read_blocks(table, replicates, dataset.sheet_advice)
    if all(np.isnan(block.values).all() for block in blocks):
        raise InputError(f"{table.name} holds no expression values.")
    return blocks


def refuse_statistics(table: Table) -> None:
    """Changes beside their tests are no samples. With a column of times, they are a long table."""
    if (row := CHANGE.row(table)) is None:
        return
    headings, request = table.row(row), table.request
    tested = any(role.among(headings, request) for role in (ERROR, P_VALUE, SQUARED_STATISTIC))
    # limma's t is no time, as its negative values show. R may have left the header one cell short.
    shift = int(not headings[-1])
    timed = any(not (table.numbers[:, at + shift] < 0).any() for at in TIME.among(headings, request))
    if not timed and (tested or STATISTIC.among(headings, request)):
        raise InputError(
            f"{table.name} holds statistics of differential expression, not samples "
            f"({listing(filter(None, headings), 7)}). Give it to `grnfit activity` as --statistics."
        )


def source_names(sources: list[Any], noun: str = "condition") -> list[str]:
    """A name for each source: its file's stem, with the folder or the extension where stems are alike."""
    paths = [path_of(source) for source in sources]
    for path, count in Counter(path.resolve() for path in paths if path and len(paths) > 1).items():
        if count > 1:
            raise InputError(f"{path} is given {count} times. Give each table once.")
    stems = [
        Path(path.name.removesuffix(".gz")).stem if path else f"{noun} {number}"
        for number, path in enumerate(paths, start=1)
    ]
    alike = [path for path, stem in zip(paths, stems, strict=True) if path and stems.count(stem) > 1]
    shared = os.path.commonpath([path.absolute() for path in alike]) if alike else ""
    return [
        path.absolute().relative_to(shared).as_posix() if path and path in alike else stem
        for path, stem in zip(paths, stems, strict=True)
    ]


def _condition(name: str, parts: list[SampleBlock], genes: Spellings, unit: str | None) -> Condition:
    if len({frozenset(map(name_key, part.group.deleted)) for part in parts}) > 1:
        raise InputError(f"The expression tables disagree on what is deleted in condition {name}.")
    baselines = {part.group.baseline for part in parts if part.group.baseline}
    if len(baselines) > 1:
        raise InputError(f"The expression tables disagree on the baseline of condition {name}.")
    designs = {part.group.intervention or Intervention() for part in parts}
    if len(designs) > 1:
        raise InputError(f"The expression tables disagree on what was done in condition {name}.")
    if len(parts) > 1 and any(part.times.size > 1 for part in parts):
        notices.warning(f"Condition {name} is in {len(parts)} tables. Their samples were pooled.")
    position = {gene: row for row, gene in enumerate(genes.names)}
    times, values = list[Floats](), np.full((len(position), sum(part.times.size for part in parts)), np.nan)
    for part in parts:
        factor = SECONDS[part.unit] / SECONDS[unit] if part.unit and unit else 1
        rows, first = [position[gene] for gene in genes.respell(part.genes)], sum(map(len, times))
        values[rows, first : first + part.times.size] = part.values
        times.append(part.times * factor)
    deleted = tuple(genes.respell(parts[0].group.deleted))
    [design] = designs
    return Condition(
        name,
        np.concatenate(times),
        values,
        deleted,
        scaled(design.stimulus, factor),
        next(iter(baselines), OWN),
        baseline_stated=bool(baselines),
        sample_names=tuple(sample for part in parts for sample in part.sample_names),
        samples=tuple(sample for part in parts for sample in part.samples),
        forced=tuple(replace(one, gene=genes.find(one.gene) or one.gene) for one in design.forced),
        treatment=design.treatment,
        control=design.control,
        batches=tuple(batch for part in parts for batch in part.batches),
    )


def with_mutants(measurements: ExpressionFiles, deleted: Deletions, baseline: Any) -> Expression:
    """The data with what the options say about deletions, and about whose time 0 the mutants are against."""
    baseline = baseline and Baseline.named(baseline)
    expression = measurements.expression
    conditions = {condition.name: condition for condition in expression.conditions}
    genes, faults = Spellings.of_rows(expression.genes), Faults()
    for key, given in deleted.items():
        names = _conditions_meant(str(key), measurements)
        if not names:
            faults.add(
                f"--deleted names {key}, which is neither an expression file nor a condition. "
                f"The conditions are: {listing(conditions)}."
            )
        added = genes.respell(split_genes(given) if isinstance(given, str) else list(given))
        for name in names:
            together = tuple(dict.fromkeys([*conditions[name].deleted, *added]))
            conditions[name] = replace(conditions[name], deleted=together)
    mutants = [condition for condition in conditions.values() if condition.perturbed]
    if baseline is WILD_TYPE and not mutants:
        faults.add("--baseline wild-type is for mutants. Name their genes with --deleted FILE=GENE.")
    for mutant in mutants:
        if baseline and mutant.baseline_stated and mutant.baseline != baseline:
            faults.add(
                f"The table gives {mutant.name} the baseline {mutant.baseline}, but --baseline says "
                f"{baseline}. Change one of the two."
            )
        if baseline:
            conditions[mutant.name] = replace(mutant, baseline=baseline, baseline_stated=True)
    faults.raise_if_any()
    return replace(expression, conditions=tuple(conditions.values()))


def _conditions_meant(key: str, measurements: ExpressionFiles) -> list[str]:
    if name := Spellings(condition.name for condition in measurements.expression.conditions).find(key):
        return [name]
    wanted = Path(key).expanduser().resolve()
    matches = [(path, name) for path, name in measurements.files if path.resolve() == wanted]
    matches = matches or [(path, name) for path, name in measurements.files if key in (path.name, path.stem)]
    if len({path for path, _ in matches}) > 1:
        raise InputError(f"--deleted names {key}, which fits several expression files. Give its whole path.")
    return [name for _, name in matches]


def joined(parts: list[Expression]) -> Expression:
    """The conditions of all parts, with the scale and the unit of time of the first."""
    if len(parts) == 1:
        return parts[0]
    genes = Spellings.of_rows(*(part.genes for part in parts))
    conditions: dict[str, Condition] = {}
    for part in parts:
        respelled = replace(part, genes=tuple(genes.respell(part.genes)))
        for condition in respelled.for_genes(genes.names).conditions:
            name = condition.name
            while name_key(name) in conditions:
                name += " (steady)"
            conditions[name_key(name)] = replace(condition, name=name)
    return replace(parts[0], genes=genes.names, conditions=tuple(conditions.values()))
