"""`grnfit.loops`: feed-forward loops, in which X regulates Y, and both regulate Z."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Unpack, cast

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.experiment import Expression
from grnfit.inference.profiling.choices import check_profiling
from grnfit.loops import bootstrap, fit_tables, report
from grnfit.loops.bootstrap import FEWEST_REFITS, MOST_REFITS, Bootstrap, Noise
from grnfit.loops.estimate import paper_start, profile_loop
from grnfit.loops.facts import FitFacts, ScanFacts, TestFacts
from grnfit.loops.model import loop_model
from grnfit.loops.options import FitOptions, ScanOptions, TestOptions
from grnfit.loops.pool import build_pool
from grnfit.loops.rank import RankModel, check_settings, rank_loop
from grnfit.loops.result import LoopFit, LoopScan, LoopTest
from grnfit.loops.scanning import scan_loops
from grnfit.loops.search import search_types
from grnfit.loops.series import loop_series, read_scan, read_triple, with_pseudocount
from grnfit.loops.types import ASSOCIATIONS, TYPES
from grnfit.network import Network
from grnfit.options import only, takes
from grnfit.reading.expression import Sources
from grnfit.reading.provenance import provenance
from grnfit.reading.tables import Source
from grnfit.tasks import Runner, running
from grnfit.tasks.options import Running

_MOST_STARTS = 10_000
_MOST_NOISE = 1e100  # its square, and the inverse of that, must be finite
_P_VALUES = ("p_support", "p_xy", "p_xz", "p_yz", "p_lack_of_fit")


@takes(FitOptions)
def fit(
    genes: str | Sequence[str], expression: "Sources | Expression", **options: Unpack[FitOptions]
) -> LoopFit:
    """Fit one feed-forward loop by generalised profiling. `table` holds its parameters.

    Args:
        genes: X, Y and Z, where X regulates Y, and both regulate Z.
    """
    paper, smoothing, knots = options["paper"], options["smoothing"], options["knots"]
    starts, seed = options["starts"], options["seed"]
    faults = Faults()
    with faults.collecting():
        form = RankModel.parse(
            options["types"] or ("C1" if paper else None), options["gate"], options["exponent"]
        )
    with faults.collecting():
        axes = fit_tables.parse_contour(options["contour"])
    if not 1 <= starts <= _MOST_STARTS:
        faults.add(f"--starts takes 1 to {_MOST_STARTS:,}, not {starts:,}.")
    if knots is not None and knots < 2:
        faults.add(f"--knots counts both ends, so it takes 2 or more, not {knots}.")
    with faults.collecting():
        experiment = read_triple(genes, expression, options)
        series = loop_series(experiment.expression, experiment.network.genes, paper)
    faults.raise_if_any()

    models = [loop_model(series, kind, form.gate, form.exponent, paper) for kind in form.types]
    check_profiling(models[0].problem, smoothing, knots)
    with running(**only(Running, options)) as runner:
        found = search_types(models, starts, seed, runner)
        best, model = found[0], found[0].model
        start = paper_start(model) if paper else best.minima[0].point
        estimate = profile_loop(model, start, smoothing, knots, runner)
        parameters = fit_tables.parameter_table(best, estimate, runner)
    if not (options["delta_se"] or options["paper"]):
        parameters = parameters.drop(columns="delta_se")
    if not estimate.choice.settled:
        notices.warning("The estimate was still moving at the finest knots tried. Try a smaller --lambda.")
    tables = {
        "parameters": parameters,
        "types": fit_tables.type_table(found),
        "minima": fit_tables.minima_table(found),
        "curves": fit_tables.curve_table(estimate, series),
        "data": fit_tables.data_table(series),
        "contour": fit_tables.contour_table(estimate, axes),
    }
    found_facts = {
        **dict(zip("xyz", series.genes, strict=True)),
        "type": model.kind.name,
        "gate": form.gate,
        "exponent": form.exponent,
        "settings": "paper" if paper else "standard",
        "converged": "yes" if fit_tables.converged(best, estimate) else "no",
        "solved_fits": "yes" if model.cost.at(estimate.point).cost <= best.limit else "no",
        "sse": estimate.sse,
        "H": estimate.choice.solution.cost + model.scatter,
        "error_limit": best.limit + model.scatter,
        "noise": estimate.noise,
        "values": int(model.problem.scored.sum()),
        "lambda": estimate.choice.smoothing,
        "knots": max(estimate.profiled.knots),
        "starts": starts,
        "scale": experiment.expression.scale,
        "time_unit": series.time_unit or "",
    }
    facts = cast(FitFacts, found_facts | provenance(experiment.files, seed))
    return LoopFit(
        "Fit of a feed-forward loop", report.fit_summary(tables, facts), tables, facts, experiment.files
    )


@takes(ScanOptions)
def scan(
    network: "Source | Network", expression: "Sources | Expression", **options: Unpack[ScanOptions]
) -> LoopScan:
    """Rank every feed-forward loop of a network against random pairs of regulators.

    Args:
        expression: The whole experiment, since random regulators are drawn from it. Courses are combined.
    """
    fdr, null_pairs, complete = options["fdr"], options["null_pairs"], options["complete"]
    pseudocount, seed = options["pseudocount"], options["seed"]
    faults = Faults()
    with faults.collecting():
        model = RankModel.parse(options["types"], options["gate"], options["exponent"])
    with faults.collecting():
        check_settings(null_pairs, complete)
    if not 0 < fdr < 1:
        faults.add(f"--fdr takes a rate between 0 and 1, such as 0.1, not {fdr:g}.")
    with faults.collecting():
        experiment = read_scan(network, expression, **options)
        data = with_pseudocount(experiment.expression, pseudocount)
    faults.raise_if_any()

    pool = build_pool(data, complete)
    if pool.left_out:
        notices.warning(
            f"Genes with too many gaps (--complete) or no change were left out: {listing(pool.left_out)}."
        )
    with running(**only(Running, options)) as runner:
        tables, found = scan_loops(
            experiment.network, experiment.signs, pool, model, fdr, null_pairs, seed, runner
        )
    found |= model.facts | {
        "complete": complete,
        "scale": experiment.expression.scale,
        "courses": ", ".join(course.name for course in pool.courses),
        "pool_genes": len(pool.genes),
    }
    if pseudocount is not None:
        found["pseudocount"] = pseudocount
    facts = cast(ScanFacts, found | provenance(experiment.files, seed))
    summary = report.scan_summary(tables["loops"], facts)
    return LoopScan("Scan of feed-forward loops", summary, tables, facts, experiment.files)


@takes(TestOptions)
def test(
    genes: str | Sequence[str], expression: "Sources | Expression", **options: Unpack[TestOptions]
) -> LoopTest:
    """Test one loop. A small `p_support` is evidence for it, and a small `p_lack_of_fit` against its model.

    Args:
        genes: X, Y and Z, where X regulates Y, and both regulate Z.
        expression: The whole experiment, since random regulators are drawn from it.
    """
    noise, refits, seed = options["noise"], options["refits"], options["seed"]
    faults = Faults()
    with faults.collecting():
        form = RankModel.parse(options["types"], options["gate"], options["exponent"])
    with faults.collecting():
        check_settings(options["null_pairs"], options["complete"])
    if noise is not None and not 1 / _MOST_NOISE < noise < _MOST_NOISE:
        faults.add(f"--noise takes a standard deviation above 0 in log2 units, such as 0.25, not {noise:g}.")
    if not FEWEST_REFITS <= refits <= MOST_REFITS:
        faults.add(f"--refits takes {FEWEST_REFITS} to {MOST_REFITS:,}, not {refits:,}.")
    with faults.collecting():
        experiment = read_triple(genes, expression, options)
        data, triple = experiment.expression, experiment.network.genes
        levels = loop_series(data, triple, paper=True) if options["paper_bootstrap"] else None
    faults.raise_if_any()

    with running(**only(Running, options)) as runner:
        tests = _Tests(refits, seed, runner)
        with tests.attempt("p_support"):
            tests.rank(data, triple, form, options["null_pairs"], options["complete"])
        with tests.attempt("p_lack_of_fit"):
            tests.lack_of_fit(loop_series(data, triple), form, noise)
        if levels:
            tests.circular(levels, form if options["types"] else replace(form, types=TYPES[:1]))
    if not tests.facts:
        raise InputError(*tests.lines)

    found = dict(zip("xyz", triple, strict=True)) | tests.facts
    row = {name: value for name, value in found.items() if name in ("x", "y", "z") or name.startswith("p_")}
    row = dict.fromkeys([*"xyz", *_P_VALUES], math.nan) | row
    tables = {"tests": pd.DataFrame([row]), **tests.tables}
    facts = cast(TestFacts, found | form.facts | {"scale": data.scale} | provenance(experiment.files, seed))
    summary = "\n".join([*tests.lines, ASSOCIATIONS])
    return LoopTest("Tests of a feed-forward loop", summary, tables, facts, experiment.files)


@dataclass
class _Tests:
    """Gathers what each test finds. One that these data do not allow leaves its cause instead."""

    refits: int
    seed: int
    runner: Runner
    lines: list[str] = field(default_factory=list)
    facts: dict[str, float | str] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.lines.append(f"There is no {name}. {' '.join(error.faults)}")

    def rank(
        self, data: Expression, genes: tuple[str, ...], form: RankModel, pairs: int, share: float
    ) -> None:
        rank = rank_loop(
            data, genes, form, null_pairs=pairs, complete=share, seed=self.seed, runner=self.runner
        )
        self.facts |= vars(rank)
        self.lines.append(report.support_text(rank, genes))

    def lack_of_fit(self, series: Expression, form: RankModel, stated: float | None) -> None:
        noise = bootstrap.replicate_noise(series) if stated is None else Noise(np.full(3, stated))
        if noise is None:
            raise InputError("It needs a noise level: give replicates, or --noise in log2 units.")
        models = [loop_model(series, kind, form.gate, form.exponent) for kind in form.types]
        found = search_types(models, seed=self.seed, runner=self.runner)
        if not found[0].minima[0].converged:
            raise InputError("The loop's fit did not converge.")
        result = bootstrap.lack_of_fit(found, noise, self.refits, self.seed, self.runner)
        self._record("lack_of_fit", result, found[0].model.kind.name)
        self.facts |= {"noise": noise.variance**0.5, "noise_from": "replicates" if stated is None else "user"}
        self.lines.append(report.lack_of_fit_text(result, noise, found[0].model.kind, len(models)))

    def circular(self, series: Expression, form: RankModel) -> None:
        notices.warning(report.CIRCULAR)
        models = [loop_model(series, kind, form.gate, form.exponent, paper=True) for kind in form.types]
        model = search_types(models, seed=self.seed, runner=self.runner)[0].model
        result = bootstrap.paper_bootstrap(
            profile_loop(model, paper_start(model)), self.refits, self.seed, self.runner
        )
        self._record("paper_bootstrap", result, model.kind.name)
        self.lines.append(f"p_paper_bootstrap = {result.p:.2g} (type {model.kind.name}). {report.CIRCULAR}")

    def _record(self, name: str, result: Bootstrap, kind: str) -> None:
        self.tables[name] = pd.DataFrame({"simulated": result.simulated})
        self.facts |= {f"p_{name}": result.p, f"{name}_observed": result.observed, f"{name}_type": kind}
