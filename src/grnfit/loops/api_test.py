"""`grnfit.loops.test`."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, notices
from grnfit.expression import Expression
from grnfit.loops import bootstrap, summaries
from grnfit.loops.bootstrap import FEWEST_REFITS, MOST_REFITS, REFITS, Bootstrap, Noise
from grnfit.loops.estimate import paper_start, profile_loop
from grnfit.loops.model import loop_model
from grnfit.loops.pool import COMPLETE
from grnfit.loops.rank import RankModel, check_settings, rank_loop
from grnfit.loops.result import LoopFindings
from grnfit.loops.search import search_types
from grnfit.loops.series import loop_series
from grnfit.loops.triple import read_triple
from grnfit.loops.types import ASSOCIATIONS
from grnfit.reading.expression import Sources
from grnfit.reading.provenance import provenance
from grnfit.tasks import Progress, Runner, running

_P_VALUES = ("p_support", "p_xy", "p_xz", "p_yz", "p_lack_of_fit")


def test(
    genes: str | Sequence[str],
    expression: "Sources | Expression",
    *,
    types: str | Iterable[str] | None = None,
    gate: str = "and",
    exponent: float = 2.0,
    noise: float | None = None,
    refits: int = REFITS,
    null_pairs: int = 9999,
    complete: float = COMPLETE,
    paper_bootstrap: bool = False,
    pseudocount: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> LoopFindings:
    """Test one loop. A small `p_support` is evidence for it, and a small `p_lack_of_fit` against its model.

    Args:
        genes: X, Y and Z, where X regulates Y, and both regulate Z.
        expression: The whole experiment, since random regulators are drawn from it.
        noise: The standard deviation of one value, in log2 units. By default, that of any replicates.
        refits: Of each bootstrap.
        paper_bootstrap: Add the circular test of Cao and Zhao 2008, to reproduce them (by default, C1).
        **reading: As for `grnfit.loops.scan`, which also explains the other arguments.
    """
    faults = Faults()
    with faults.collecting():
        form = RankModel.parse(types, gate, exponent)
    with faults.collecting():
        check_settings(null_pairs, complete)
    if noise is not None and not 0 < noise < math.inf:
        faults.add(f"--noise takes a standard deviation above 0 in log2 units, such as 0.25, not {noise:g}.")
    if not FEWEST_REFITS <= refits <= MOST_REFITS:
        faults.add(f"--refits takes {FEWEST_REFITS} to {MOST_REFITS:,}, not {refits:,}.")
    with faults.collecting():
        experiment = read_triple(genes, expression, pseudocount, **reading)
        data, triple = experiment.expression, experiment.network.genes
        levels = loop_series(data, triple, paper=True) if paper_bootstrap else None
    faults.raise_if_any()

    with running(workers, executor, progress, scheduler) as runner:
        tests = _Tests(refits, seed, runner)
        with tests.unavailable.collecting():
            tests.rank(data, triple, form, null_pairs, complete)
        tests.explain("p_support")
        with tests.unavailable.collecting():
            tests.lack_of_fit(loop_series(data, triple), form, noise)
        tests.explain("p_lack_of_fit")
        if levels:
            tests.circular(levels, form if types else RankModel.parse("C1", gate, exponent))
    if not tests.facts:
        raise InputError(*tests.lines)

    names: dict[str, float | str] = dict(zip("xyz", triple, strict=True))
    p_values = dict.fromkeys(_P_VALUES, math.nan) | {
        k: p for k, p in tests.facts.items() if k.startswith("p_")
    }
    tables = {"tests": pd.DataFrame([names | p_values]), **tests.tables}
    settings: dict[str, float | str] = {
        "types": ", ".join(kind.name for kind in form.types),
        "gate": form.gate,
        "exponent": form.exponent,
        "scale": data.scale,
    }
    facts = names | tests.facts | settings | provenance(experiment.files, seed)
    summary = "\n".join([*tests.lines, ASSOCIATIONS])
    return LoopFindings("loop-test", "Tests of a feed-forward loop", summary, tables, facts, experiment.files)


@dataclass
class _Tests:
    """Gathers what each test finds. One that these data do not allow leaves its cause instead."""

    refits: int
    seed: int
    runner: Runner
    lines: list[str] = field(default_factory=list)
    facts: dict[str, float | str] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    unavailable: Faults = field(default_factory=Faults)

    def explain(self, name: str) -> None:
        if self.unavailable.found:
            self.lines.append(f"There is no {name}. {' '.join(self.unavailable.found)}")
            self.unavailable.found.clear()

    def rank(
        self, data: Expression, genes: tuple[str, ...], form: RankModel, pairs: int, share: float
    ) -> None:
        rank = rank_loop(
            data, genes, form, null_pairs=pairs, complete=share, seed=self.seed, runner=self.runner
        )
        self.facts |= vars(rank) | {"type": rank.type.name}
        self.lines.append(summaries.support_text(rank, genes))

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
        self.lines.append(summaries.lack_of_fit_text(result, noise, found[0].model.kind, len(models)))

    def circular(self, series: Expression, form: RankModel) -> None:
        notices.warning(summaries.CIRCULAR)
        models = [loop_model(series, kind, form.gate, form.exponent, paper=True) for kind in form.types]
        model = search_types(models, seed=self.seed, runner=self.runner)[0].model
        result = bootstrap.paper_bootstrap(
            profile_loop(model, paper_start(model)), self.refits, self.seed, self.runner
        )
        self._record("paper_bootstrap", result, model.kind.name)
        self.lines.append(
            f"p_paper_bootstrap = {result.p:.2g} (type {model.kind.name}). {summaries.CIRCULAR}"
        )

    def _record(self, name: str, result: Bootstrap, kind: str) -> None:
        self.tables[name] = pd.DataFrame({"simulated": result.simulated})
        self.facts |= {f"p_{name}": result.p, f"{name}_observed": result.observed, f"{name}_type": kind}
