"""The paper's four steps: factor analysis, the measurement model, attaching the regulator, and joining."""

from collections.abc import Callable, Sequence

import numpy as np

from grnfit.network.chain import Stage, chain_genes
from grnfit.sem.constants import JOINED_MODELS, LARGE_LOADING
from grnfit.sem.discovery.space import Graph, Path, spelled
from grnfit.sem.discovery.trials import Step, Trial, Trials, best, quick_fit
from grnfit.sem.factors import principal_axes


def joined_models(trials: Trials, counts: Callable[[Stage], Sequence[int]]) -> list[Trial]:
    """A model for each choice of the stages' numbers of factors, built from the top down."""
    space, built = trials.space, list[Trial]()
    for at, (stage, pair) in enumerate(zip(space.stages, space.factors, strict=True)):
        trials.runner.report("Joining stages", at, len(space.stages))
        genes, grown = chain_genes(space.stages[: at + 1]), []
        for count in counts(stage):
            loadings = _measurement(trials, stage, pair[:count])
            for graph, steps in [(above.graph, above.steps) for above in built] or [(Graph(), ())]:
                ways = []
                for way in attachments(stage, pair[:count]):
                    paths = graph | loadings | Graph(way)
                    fit = quick_fit(space.model(paths, genes), trials.moments)
                    detail = f"{stage.regulator}, with {count} factor{'s' * (count != 1)}: "
                    detail += spelled([*way, *loadings]) or "no path"
                    ways.append(
                        Trial(paths, fit, (*steps, Step.of("join stage", detail, fit)), space.doubts(paths))
                    )
                grown.append(best(ways))
        built = sorted(grown, key=lambda trial: trial.score)[:JOINED_MODELS]
    trials.seen |= {trial.graph: trial.fit for trial in built}
    return built


def attachments(stage: Stage, factors: tuple[str, ...]) -> list[list[Path]]:
    """The ways in which a regulator's gene can drive its factors: seven, for two of them."""
    gene = stage.regulator
    if len(stage.targets) == 1:
        return [[(gene, stage.targets[0])]]
    if len(factors) < 2:
        return [[(gene, factor) for factor in factors]]
    a, b = factors
    both = [(gene, a), (gene, b)]
    chains = [[(gene, a), (a, b)], [(gene, b), (b, a)]]
    return [both[:1], both[1:], both, *chains, [*both, (a, b)], [*both, (b, a)]]


def _measurement(trials: Trials, stage: Stage, factors: tuple[str, ...]) -> Graph:
    """Each gene's largest loading, each factor's two largest, and all large ones."""
    if not factors:
        return Graph()
    correlations = trials.moments.select(stage.targets).correlations
    sizes = abs(principal_axes(correlations, len(factors), iterations=200).loadings)
    kept = (sizes >= LARGE_LOADING) | (sizes == sizes.max(axis=1, keepdims=True))
    kept |= sizes >= np.sort(sizes, axis=0)[-2]
    return Graph((factors[factor], stage.targets[gene]) for gene, factor in np.argwhere(kept))
