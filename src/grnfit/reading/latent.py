"""The regulators that act through an unmeasured activity, and the prior whose targets show it."""

from collections import Counter
from collections.abc import Collection, Iterable

from grnfit.errors import InputError, listing, notices
from grnfit.expression import Expression
from grnfit.expression.design import wild_types_of
from grnfit.network import Network
from grnfit.reading.networks import Signs
from grnfit.reading.options import FitInputs, RegulatorRule

FEWEST_TARGETS = 5  # with fewer, an activity would be little more than one gene's course
FEWEST_UNSIGNED = 20  # where only a mutant orients them. Fewer are better served by the mRNA's equations.


def refuse_activities(options: FitInputs, reason: str) -> None:
    """`reason` says why every regulator acts through its mRNA."""
    asked = ["--regulators activity"] * RegulatorRule.named(options["regulators"]).always
    if asked := asked + ["--prior"] * (options["prior"] is not None):
        raise InputError(f"{reason}, so no regulator has an activity. Leave out: {listing(asked)}.")


def latent_regulators(
    network: Network,
    data: Expression,
    measured: Collection[str],
    signed: Iterable[tuple[str, str]],
    by_mrna: Collection[str],
    options: FitInputs,
) -> tuple[str, ...]:
    """`signed` are the edges of known sign, and `by_mrna` the genes that are trusted or given."""

    def targets(edges: Iterable[tuple[str, str]]) -> Counter[str]:
        return Counter(by for by, gene in edges if gene in measured and gene != by)

    rule = RegulatorRule.named(options["regulators"])
    acting = {by for by, gene in network.edges if gene in measured}.difference(by_mrna)
    deleted = {gene for series in data.conditions for gene in series.deleted}
    if rule.never:
        reason = "--regulators mrna was given"
    elif not data.courses and deleted.isdisjoint(network.genes):
        reason = "The data are steady states with no knockouts"
    elif not acting:
        reason = "Every regulator with a measured target is trusted or given"
    else:
        listed, known = targets(network.edges), targets(signed)
        oriented = {
            gene
            for series in data.courses
            if any(other.is_course for other in wild_types_of(data, series))
            for gene in series.perturbed
        }
        enough = {gene for gene in oriented if listed[gene] >= FEWEST_UNSIGNED}
        if found := {
            gene for gene in acting if rule.always or known[gene] >= FEWEST_TARGETS or gene in enough
        }:
            found |= acting.difference(measured)
            return tuple(gene for gene in network.genes if gene in found)
        reason = f"Even with the prior, no regulator has {FEWEST_TARGETS} measured targets of known sign"
    refuse_activities(options, reason)
    return ()


def measured_part(network: Network, measured: Collection[str]) -> Network:
    """The edges into measured genes. Beside activities, an unmeasured gene has no equation."""
    edges = tuple(edge for edge in network.edges if edge[1] in measured)
    kept = {by for by, _ in edges}.union(measured)
    if lost := dict.fromkeys(gene for _, gene in network.edges if gene not in measured):
        notices.warning(f"Edges into genes with no data were left out: {listing(lost)}.")
    return Network(tuple(gene for gene in network.genes if gene in kept), edges)


def added_targets(prior: Signs, network: Network, measured: Collection[str]) -> Signs:
    """The prior's edges from the network's regulators to measured genes, less those of the network."""
    own, regulators = set(network.edges), {by for by, _ in network.edges}
    found = {
        edge: sign
        for edge, sign in prior.items()
        if edge[0] in regulators and edge[1] in measured and edge not in own
    }
    if prior and not found:
        notices.warning("--prior adds no measured target to the network's regulators.")
    return found
