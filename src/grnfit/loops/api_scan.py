"""`grnfit.loops.scan`."""

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

from grnfit.errors import Faults, listing, notices
from grnfit.expression import Expression
from grnfit.expression.negatives import require_levels
from grnfit.expression.normalisation import log_transform
from grnfit.loops.pool import COMPLETE, build_pool
from grnfit.loops.rank import RankModel, check_settings
from grnfit.loops.result import LoopFindings
from grnfit.loops.scan_summary import scan_facts, scan_summary
from grnfit.loops.scanning import scan_loops
from grnfit.network import Network
from grnfit.reading.experiment import read_experiment
from grnfit.reading.expression import Sources
from grnfit.reading.provenance import provenance
from grnfit.reading.tables import Source
from grnfit.tasks import Progress, running


def scan(
    network: "Source | Network",
    expression: "Sources | Expression",
    *,
    types: str | Iterable[str] | None = None,
    gate: str = "and",
    exponent: float = 2.0,
    fdr: float = 0.1,
    null_pairs: int | None = None,
    complete: float = COMPLETE,
    pseudocount: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> LoopFindings:
    """Rank every feed-forward loop of a network against random pairs of regulators.

    Args:
        expression: The whole experiment, since random regulators are drawn from it. Courses are combined.
        types: Those to try, such as "C1" or ["C1", "I1"]. By default, all eight.
        gate: How X and Y combine at Z: "and" or "or".
        exponent: Of the Hill functions.
        fdr: A loop is a discovery if its q-value is at most this.
        null_pairs: By default the number of loops over `fdr`, from 999 to 99,999.
        complete: The share of the time points at which a gene needs a value.
        pseudocount: Added to linear values or counts before their logarithm.
        **reading: `samples`, `names`, `scale`, `deleted`, `layer`, `orientation` and
            `series_are_replicates`, as for `grnfit.fit`.
    """
    faults = Faults()
    with faults.collecting():
        model = RankModel.parse(types, gate, exponent)
    with faults.collecting():
        check_settings(null_pairs, complete)
    if not 0 < fdr < 1:
        faults.add(f"--fdr takes a rate between 0 and 1, such as 0.1, not {fdr:g}.")
    with faults.collecting():
        experiment = read_experiment(network, expression, **reading)
        data = experiment.expression
        require_levels(data, "Correct them, or change --scale.")
        if pseudocount is not None:
            data = log_transform(data, pseudocount)
    faults.raise_if_any()

    pool = build_pool(data, complete)
    if pool.left_out:
        notices.warning(
            f"Genes with too many gaps (--complete) or no change were left out: {listing(pool.left_out)}."
        )
    with running(workers, executor, progress, scheduler) as runner:
        found = scan_loops(
            experiment.network, pool, model, fdr=fdr, null_pairs=null_pairs, seed=seed, runner=runner
        )
    settings: dict[str, float | str] = {
        "types": ", ".join(kind.name for kind in model.types),
        "gate": model.gate,
        "exponent": model.exponent,
        "complete": complete,
        "scale": experiment.expression.scale,
        "courses": ", ".join(course.name for course in pool.courses),
        "pool_genes": len(pool.genes),
    }
    if pseudocount is not None:
        settings["pseudocount"] = pseudocount
    return LoopFindings(
        "loop-scan",
        "Scan of feed-forward loops",
        scan_summary(found),
        {"loops": found.loops, "untested": found.untested, "shuffled": found.shuffled},
        scan_facts(found) | settings | provenance(experiment.files, seed),
        experiment.files,
    )
