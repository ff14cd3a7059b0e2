"""The candidate models of a search, and the first ones, which are built stage by stage."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grnfit.errors import plural
from grnfit.network import Network
from grnfit.network.chain import ChainStage, chain_genes
from grnfit.sem.constants import FEATURE_PENALTY, FLOOR, JOINED_MODELS, LARGE_LOADING, TIE
from grnfit.sem.factors import principal_axes
from grnfit.sem.model import Key, SemModel, SemParameter, free_path
from grnfit.sem.moments import Moments
from grnfit.sem.scoring import estimate
from grnfit.sem.solution import MLFit
from grnfit.tasks import SERIAL, Runner

Path = tuple[str, str]
Graph = frozenset[Path]


@dataclass(frozen=True)
class ModelSpace:
    """The model space of a search: the genes, the possible factors, and the paths allowed among them."""

    stages: tuple[ChainStage, ...]

    @cached_property
    def genes(self) -> tuple[str, ...]:
        return chain_genes(self.stages)

    @cached_property
    def factors(self) -> tuple[tuple[str, str], ...]:
        """The names of each stage's two possible factors."""
        joint = "_"
        while any(f"{stage.regulator}{joint}{end}" in self.genes for stage in self.stages for end in "AB"):
            joint += "_"
        return tuple((f"{stage.regulator}{joint}A", f"{stage.regulator}{joint}B") for stage in self.stages)

    @cached_property
    def stage_of(self) -> dict[str, ChainStage]:
        return {name: stage for stage, pair in zip(self.stages, self.factors, strict=True) for name in pair}

    @cached_property
    def listed(self) -> list[Path]:
        """The paths that the list allows. A later regulator may join a stage if they share two targets."""
        paths: list[Path] = []
        for at, (stage, pair) in enumerate(zip(self.stages, self.factors, strict=True)):
            if len(stage.targets) == 1:  # too few to show a factor
                paths.append((stage.regulator, stage.targets[0]))
                continue
            own = set(stage.targets)
            parents = [later.regulator for later in self.stages[at:] if len(own & set(later.targets)) > 1]
            paths += [(parent, factor) for factor in pair for parent in parents]
            paths += [(factor, target) for factor in pair for target in stage.targets]
            paths += [pair, pair[::-1]]
        return paths

    @cached_property
    def unrestricted(self) -> list[Path]:
        """Also every other path between a gene and a factor."""
        pairs = [(gene, factor) for gene in self.genes for factor in self.stage_of]
        return list(dict.fromkeys([*self.listed, *pairs, *(pair[::-1] for pair in pairs)]))

    def present(self, graph: Graph) -> list[str]:
        used = {name for path in graph for name in path}
        return [factor for factor in self.stage_of if factor in used]

    def additions(self, graph: Graph, allowed: Iterable[Path]) -> list[Path]:
        """The allowed paths that join the model's variables and close no cycle."""
        network = Network.from_edges(graph, self.genes)
        below = {name: network.with_descendants([name]) for name in network.genes}
        return [
            (source, target)
            for source, target in allowed
            if source in below and target in below
            if (source, target) not in graph and source not in below[target]
        ]

    def pruned(self, graph: Graph) -> Graph:
        """The graph without its factors that act on fewer than two variables, which data cannot show."""
        outgoing = Counter(source for source, _ in graph)
        idle = {factor for factor in self.present(graph) if outgoing[factor] < 2}
        return self.pruned(frozenset(path for path in graph if idle.isdisjoint(path))) if idle else graph

    def model(self, graph: Graph, genes: tuple[str, ...] | None = None) -> SemModel:
        """A factor's scale is set by its disturbance, so that any of its paths may go."""
        factors = self.present(graph)
        rows = [free_path(*path, factors) for path in sorted(graph)]
        return SemModel.build(
            [*rows, *(SemParameter(name, "~~", name, 1.0) for name in factors)], genes or self.genes
        )

    def naming(self, graph: Graph) -> dict[str, str]:
        """The exchanges of A and B that make A the upstream factor, or else the one with more targets."""

        def rank(factor: str, other: str) -> tuple[bool, int, list[str], list[str]]:
            targets = sorted(target for source, target in graph if source == factor)
            parents = sorted(source for source, target in graph if target == factor)
            return other in parents, -len(targets), targets, parents

        exchanged = [(a, b) for a, b in self.factors if rank(b, a) < rank(a, b)]
        return dict([*exchanged, *(pair[::-1] for pair in exchanged)])

    def canonical(self, graph: Graph) -> Graph:
        return renamed(graph, self.naming(graph))

    def aligned(self, graph: Graph, reference: Graph) -> Graph:
        """The graph with each stage's factors named so that most paths agree with the reference."""
        for a, b in self.factors:
            graph = max(graph, renamed(graph, {a: b, b: a}), key=lambda paths: len(paths & reference))
        return graph

    def regulators(self, graph: Graph, factor: str) -> list[str]:
        """The regulators whose mRNA drives a factor, directly or through the stage's other factor."""
        parents = {source for source, target in graph if target == factor}
        parents |= {source for source, target in graph if target in parents and target in self.stage_of}
        return [stage.regulator for stage in self.stages if stage.regulator in parents]

    def reversals(self, graph: Graph) -> int:
        """The paths into a factor from a listed target of its stage, where the stage does not drive it."""
        entering = [(gene, self.stage_of[factor]) for gene, factor in graph if factor in self.stage_of]
        return sum(
            gene in stage.targets and not any(b == gene and self.stage_of.get(a) is stage for a, b in graph)
            for gene, stage in entering
        )

    def penalised_features(self, graph: Graph) -> int:
        """The features that chance often favours: listed edges turned round, and second factors."""
        present = set(self.present(graph))
        return self.reversals(graph) + sum(map(present.issuperset, self.factors))

    def complexes(self, graph: Graph) -> dict[str, list[str]]:
        found = {factor: self.regulators(graph, factor) for factor in self.present(graph)}
        return {factor: genes for factor, genes in found.items() if len(genes) > 1}


def renamed(graph: Graph, names: dict[str, str]) -> Graph:
    return frozenset((names.get(source, source), names.get(target, target)) for source, target in graph)


def spelled(paths: Iterable[Path]) -> str:
    return "; ".join(f"{source} -> {target}" for source, target in sorted(paths))


class SearchStep(NamedTuple):
    """A step of a search, and the fit that it led to."""

    action: str
    detail: str
    chisq: float
    df: int
    bic: float
    proper: bool

    @classmethod
    def of(cls, action: str, detail: str, fit: MLFit) -> "SearchStep":
        return cls(action, detail, fit.chisq, fit.df, fit.bic, fit.proper)


@dataclass(frozen=True, eq=False)
class CandidateModel:
    """A candidate model: its paths, its fit, and the steps that led to it."""

    graph: Graph
    fit: MLFit
    steps: tuple[SearchStep, ...] = ()
    penalised_features: int = 0

    @property
    def score(self) -> float:
        return self.fit.bic + FEATURE_PENALTY * self.penalised_features

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.fit.proper, self.score

    def beats(self, other: "CandidateModel") -> bool:
        return (not self.fit.proper, self.score + TIE) < other.rank

    def wald_statistics(self) -> dict[Path, float]:
        """Each path's squared z. That of an improper fit serves only to order the moves."""
        fit, layout = self.fit, self.fit.model.layout
        variances = np.where(fit.inverse_information.flat, np.inf, fit.sampling_covariance.diagonal())
        keys = [fit.model.keys[at] for at in layout.free]
        squares = (fit.theta**2 / variances)[layout.theta_index]
        return {(a, b): float(square) for (a, op, b), square in zip(keys, squares, strict=True) if op == "->"}

    def modification_indices(self, paths: list[Path]) -> dict[Path, float]:
        """Modification indices, the largest first."""
        if not paths:
            return {}
        candidates = [self.fit.model.path(*path) for path in paths]
        indices = np.nan_to_num(self.fit.modification_indices(candidates)[0])
        return {paths[at]: float(indices[at]) for at in np.argsort(-indices.round(4), kind="stable")}


def best(candidates: Iterable[CandidateModel]) -> CandidateModel:
    """The best of them, where a tie goes to the earlier one."""
    chosen, *others = candidates
    for candidate in others:
        chosen = candidate if candidate.beats(chosen) else chosen
    return chosen


def quick_fit(model: SemModel, moments: Moments, like: MLFit | Mapping[Key, float] | None = None) -> MLFit:
    start = None if isinstance(like, MLFit) and not like.converged else like
    return estimate(model, moments, start, floor=FLOOR, iterations=100, tolerance=1e-10)


@dataclass(eq=False)
class FitCache:
    """The fits of one search, kept so that no model is fitted twice."""

    space: ModelSpace
    moments: Moments
    runner: Runner = SERIAL  # only told of the progress: each fit starts from an earlier one
    seen: dict[Graph, MLFit] = field(default_factory=dict)

    @property
    def penalty(self) -> float:
        """What BIC charges for a parameter."""
        return float(np.log(self.moments.n))

    def move(self, origin: CandidateModel, graph: Graph) -> CandidateModel:
        if graph not in self.seen:
            self.seen[graph] = quick_fit(self.space.model(graph), self.moments, origin.fit)
        gone, new = spelled(origin.graph - graph), spelled(graph - origin.graph)
        action, detail = (
            ("swap", f"{new} for {gone}") if gone and new else ("add", new) if new else ("delete", gone)
        )
        steps = (*origin.steps, SearchStep.of(action, detail, self.seen[graph]))
        return CandidateModel(graph, self.seen[graph], steps, self.space.penalised_features(graph))


def joined_models(cache: FitCache, counts: Callable[[ChainStage], Sequence[int]]) -> list[CandidateModel]:
    """A model for each choice of the stages' numbers of factors, built from the top down.

    After Aburatani (2011): factor analysis, the measurement model, attaching the regulator, and joining.
    """
    space, built = cache.space, list[CandidateModel]()
    for at, (stage, pair) in enumerate(zip(space.stages, space.factors, strict=True)):
        cache.runner.report("Joining stages", at, len(space.stages))
        genes, grown = chain_genes(space.stages[: at + 1]), []
        for count in counts(stage):
            loadings = _measurement(cache, stage, pair[:count])
            for graph, steps in [(above.graph, above.steps) for above in built] or [(Graph(), ())]:
                ways = []
                for way in attachments(stage, pair[:count]):
                    paths = graph | loadings | Graph(way)
                    fit = quick_fit(space.model(paths, genes), cache.moments)
                    detail = f"{stage.regulator}, with {plural(count, 'factor')}: "
                    detail += spelled([*way, *loadings]) or "no path"
                    step = SearchStep.of("join stage", detail, fit)
                    ways.append(CandidateModel(paths, fit, (*steps, step), space.penalised_features(paths)))
                grown.append(best(ways))
        built = sorted(grown, key=lambda candidate: candidate.score)[:JOINED_MODELS]
    cache.seen |= {candidate.graph: candidate.fit for candidate in built}
    return built


def attachments(stage: ChainStage, factors: tuple[str, ...]) -> list[list[Path]]:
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


def _measurement(cache: FitCache, stage: ChainStage, factors: tuple[str, ...]) -> Graph:
    """Each gene's largest loading, each factor's two largest, and all large ones."""
    if not factors:
        return Graph()
    correlations = cache.moments.select(stage.targets).correlations
    sizes = abs(principal_axes(correlations, len(factors), iterations=200).loadings)
    kept = (sizes >= LARGE_LOADING) | (sizes == sizes.max(axis=1, keepdims=True))
    kept |= sizes >= np.sort(sizes, axis=0)[-2]
    return Graph((factors[factor], stage.targets[gene]) for gene, factor in np.argwhere(kept))
