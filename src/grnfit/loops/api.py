"""The public functions for feed-forward loops, in which X regulates Y, and both regulate Z."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from grnfit.errors import Faults, FitError, InputError, listing, notices
from grnfit.expression import Expression
from grnfit.inference.profiling.estimator import check_profiling
from grnfit.loops import bootstrap, rank, report
from grnfit.loops.bootstrap import FEWEST_REFITS, MOST_REFITS, BootstrapTest, LoopNoise
from grnfit.loops.estimation import fit_directly, profile_loop
from grnfit.loops.model import LoopModel, loop_models
from grnfit.loops.options import LoopFitOptions, ScanOptions, TestOptions
from grnfit.loops.pool import build_pool
from grnfit.loops.result import ConvergenceError, LoopFit, LoopScan, LoopTest
from grnfit.loops.scanning import scan_loops
from grnfit.loops.series import loop_series, read_levels, read_triple, with_pseudocount
from grnfit.loops.types import ASSOCIATIONS, TYPES, LoopFamily
from grnfit.network import Network
from grnfit.options import only, takes
from grnfit.reading.experiment import provenance
from grnfit.reading.expression import Sources
from grnfit.reading.tables import Source
from grnfit.tasks import Runner, running
from grnfit.tasks.options import Running

_FEWEST_PAIRS, _MOST_PAIRS = 19, 10_000_000
_MOST_STARTS = 10_000
_MOST_NOISE = 1e100  # its square, and the inverse of that, must be finite
_P_VALUES = ("p_support", "p_xy", "p_xz", "p_yz", "p_lack_of_fit")
_Outcome = tuple[str, dict[str, Any], dict[str, pd.DataFrame]]  # of one test: its text, facts and tables


@takes(LoopFitOptions)
def fit(
    genes: str | Sequence[str], expression: "Sources | Expression", **options: Unpack[LoopFitOptions]
) -> LoopFit:
    """Fit one feed-forward loop by generalised profiling. `table` holds its parameters.

    A fit that does not converge raises `FitError`, whose `result` then holds the estimates alone.

    Args:
        genes: X, Y and Z, where X regulates Y, and both regulate Z.
    """
    paper, smoothing, knots = options["paper"], options["smoothing"], options["knots"]
    starts, seed, types = options["starts"], options["seed"], options["types"] or ("C1" if paper else None)
    faults = Faults()
    with faults.collecting():
        family = LoopFamily.parse(types, options["gate"], options["exponent"])
    with faults.collecting():
        axes = report.parse_contour(options["contour"])
    if not 1 <= starts <= _MOST_STARTS:
        faults.add(f"--starts takes 1 to {_MOST_STARTS:,}, not {starts:,}.")
    if knots is not None and knots < 2:
        faults.add(f"--knots counts both ends, so it takes 2 or more, not {knots}.")
    with faults.collecting():
        study = read_triple(genes, expression, options)
        series = loop_series(study.genome, study.network.genes, paper)
    faults.raise_if_any()

    models = loop_models(series, family, paper)
    check_profiling(models[0].problem, smoothing, knots)
    with running(**only(Running, options)) as runner:
        found = fit_directly(models, starts, seed, runner)
        best, model = found[0], found[0].model
        estimate = profile_loop(best, smoothing, knots, runner)
        parameters = report.parameter_table(best, estimate, runner)
    if not (options["delta_se"] or paper):
        parameters = parameters.drop(columns="delta_se")
    if not estimate.choice.settled:
        notices.warning("The estimate was still moving at the finest knots tried. Try a smaller --lambda.")
    tables = {
        "parameters": parameters,
        "types": report.type_table(found),
        "minima": report.minima_table(found),
        "curves": report.curve_table(estimate, series),
        "data": report.data_table(series),
        "contour": report.contour_table(estimate, axes),
    }
    found_facts = {
        **dict(zip("xyz", series.genes, strict=True)),
        "type": model.kind.name,
        "gate": family.gate,
        "exponent": family.exponent,
        "settings": "paper" if paper else "standard",
        "converged": "yes" if estimate.minimum.converged else "no",
        "solved_fits": "yes" if model.error(estimate.minimum.point) <= best.limit else "no",
        "sse": estimate.sse,
        "H": estimate.minimum.objective,
        "error_limit": best.limit,
        "noise": estimate.noise,
        "values": int(model.problem.scored.sum()),
        "lambda": estimate.choice.smoothing,
        "knots": max(estimate.profiled.knots),
        "starts": starts,
        "scale": study.genome.scale,
        "time_unit": series.time_unit or "",
    }
    facts = found_facts | provenance(study.files, seed)
    summary = report.fit_summary(tables, facts)
    result = LoopFit("Fit of a feed-forward loop", summary, tables, facts, study.files)
    if not estimate.minimum.converged:
        raise ConvergenceError(report.NOT_CONVERGED, result)
    return result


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
        family = LoopFamily.parse(options["types"], options["gate"], options["exponent"])
    _check_ranking(null_pairs, complete, faults)
    if not 0 < fdr < 1:
        faults.add(f"--fdr takes a rate between 0 and 1, such as 0.1, not {fdr:g}.")
    with faults.collecting():
        study = read_levels(network, expression, **options)
        data = with_pseudocount(study.genome, pseudocount)
    faults.raise_if_any()

    pool = build_pool(data, complete)
    if pool.left_out:
        notices.warning(
            f"Genes with too many gaps (--complete) or no change were left out: {listing(pool.left_out)}."
        )
    with running(**only(Running, options)) as runner:
        tables, found = scan_loops(study.network, study.signs, pool, family, fdr, null_pairs, seed, runner)
    found |= family.facts | {
        "complete": complete,
        "scale": study.genome.scale,
        "courses": ", ".join(course.name for course in pool.courses),
        "pool_genes": len(pool.genes),
    }
    if pseudocount is not None:
        found["pseudocount"] = pseudocount
    facts = found | provenance(study.files, seed)
    summary = report.scan_summary(tables["loops"], facts)
    return LoopScan("Scan of feed-forward loops", summary, tables, facts, study.files)


@takes(TestOptions)
def test(
    genes: str | Sequence[str], expression: "Sources | Expression", **options: Unpack[TestOptions]
) -> LoopTest:
    """Test one loop. A small `p_support` is evidence for it, and a small `p_lack_of_fit` against its model.

    A fit that does not converge raises `FitError`, whose `result` then holds the other tests, if any.

    Args:
        genes: X, Y and Z, where X regulates Y, and both regulate Z.
        expression: The whole experiment, since random regulators are drawn from it.
    """
    noise, refits, seed = options["noise"], options["refits"], options["seed"]
    faults = Faults()
    with faults.collecting():
        family = LoopFamily.parse(options["types"], options["gate"], options["exponent"])
    _check_ranking(options["null_pairs"], options["complete"], faults)
    if noise is not None and not 1 / _MOST_NOISE < noise < _MOST_NOISE:
        faults.add(f"--noise takes a standard deviation above 0 in log2 units, such as 0.25, not {noise:g}.")
    if not FEWEST_REFITS <= refits <= MOST_REFITS:
        faults.add(f"--refits takes {FEWEST_REFITS} to {MOST_REFITS:,}, not {refits:,}.")
    with faults.collecting():
        study = read_triple(genes, expression, options)
        data, triple = study.genome, study.network.genes
        levels = loop_series(data, triple, paper=True) if options["paper_bootstrap"] else None
    faults.raise_if_any()

    tests = {
        "p_support": partial(_test_support, data, triple, family),
        "p_lack_of_fit": partial(_test_lack_of_fit, data, triple, family),
    }
    if levels:
        tried = family if options["types"] else replace(family, types=TYPES[:1])
        tests["p_paper_bootstrap"] = partial(_test_as_the_paper, loop_models(levels, tried, paper=True))
    lines, failures, found, tables = [], [], dict[str, Any](), dict[str, pd.DataFrame]()
    with running(**only(Running, options)) as runner:
        for name, run in tests.items():
            try:
                text, own_facts, own_tables = run(options, runner)
                found, tables = found | own_facts, tables | own_tables
            except (InputError, FitError) as error:  # the other tests may still be possible
                text = f"There is no {name}. {' '.join(error.args)}"
                failures += [text] * isinstance(error, FitError)
            lines.append(text)
    if not found:
        raise FitError(" ".join(lines)) if failures else InputError(*lines)

    named = dict(zip("xyz", triple, strict=True))
    p_values = {name: value for name, value in found.items() if name.startswith("p_")}
    tables = {"tests": pd.DataFrame([named | dict.fromkeys(_P_VALUES, math.nan) | p_values]), **tables}
    settings = family.facts | {"scale": data.scale} | provenance(study.files, seed)
    facts, summary = named | found | settings, "\n".join([*lines, ASSOCIATIONS])
    result = LoopTest("Tests of a feed-forward loop", summary, tables, facts, study.files)
    if failures:
        raise ConvergenceError(" ".join(failures), result)
    return result


def _check_ranking(null_pairs: int | None, complete: float, faults: Faults) -> None:
    if null_pairs is not None and not _FEWEST_PAIRS <= null_pairs <= _MOST_PAIRS:
        faults.add(f"--null-pairs takes {_FEWEST_PAIRS} to {_MOST_PAIRS:,}, not {null_pairs:,}.")
    if not 0 < complete <= 1:
        faults.add(f"--complete takes a share above 0 and up to 1, such as 0.75, not {complete:g}.")


def _test_support(
    data: Expression, genes: tuple[str, ...], family: LoopFamily, options: TestOptions, runner: Runner
) -> _Outcome:
    pool, pairs, seed = build_pool(data, options["complete"]), options["null_pairs"], options["seed"]
    loops = pool.rows_of(genes)[None]
    facts = {"p_support": float(rank.p_support(pool, loops, [family], pairs, seed, runner)[0])}
    row = rank.describe(pool, loops, [family], seed, runner)[["p_xy", "p_xz", "p_yz", "type", "error"]]
    facts |= row.to_dict("records")[0] | {"null_pairs": pairs, "pool_genes": len(pool.genes)}
    return report.support_text(facts, genes), facts, {}


def _test_lack_of_fit(
    data: Expression, genes: tuple[str, ...], family: LoopFamily, options: TestOptions, runner: Runner
) -> _Outcome:
    series, stated, seed = loop_series(data, genes), options["noise"], options["seed"]
    noise = bootstrap.replicate_noise(series) if stated is None else LoopNoise(np.full(3, stated))
    if noise is None:
        raise InputError("It needs a noise level: give replicates, or --noise in log2 units.")
    fits = fit_directly(loop_models(series, family), seed=seed, runner=runner)
    found, kind = bootstrap.lack_of_fit(fits, noise, options["refits"], seed, runner), fits[0].model.kind
    facts, tables = _recorded("lack_of_fit", found, kind.name)
    facts |= {"noise": noise.variance**0.5, "noise_from": "replicates" if stated is None else "user"}
    return report.lack_of_fit_text(found, noise, kind, len(family.types)), facts, tables


def _test_as_the_paper(models: list[LoopModel], options: TestOptions, runner: Runner) -> _Outcome:
    notices.warning(report.CIRCULAR)
    best = fit_directly(models, seed=options["seed"], runner=runner)[0]
    found = bootstrap.paper_bootstrap(profile_loop(best), options["refits"], options["seed"], runner)
    text = f"p_paper_bootstrap = {found.p:.2g} (type {best.model.kind.name}). {report.CIRCULAR}"
    return text, *_recorded("paper_bootstrap", found, best.model.kind.name)


def _recorded(name: str, test: BootstrapTest, kind: str) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    facts = {f"p_{name}": test.p, f"{name}_observed": test.observed, f"{name}_type": kind}
    return facts, {name: pd.DataFrame({"simulated": test.simulated})}
