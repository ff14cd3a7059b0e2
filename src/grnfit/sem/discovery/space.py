"""The models among which a search chooses. Each is a set of paths between genes and factors."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from grnfit.network import Network
from grnfit.network.chain import ChainStage, chain_genes
from grnfit.sem.model import SemModel, SemParameter, free_path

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
