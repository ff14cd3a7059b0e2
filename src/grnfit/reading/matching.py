"""Which genes a study keeps, when its network and its data name different ones."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.experiment import Expression
from grnfit.network import Network
from grnfit.reading.expression.samples import split_genes
from grnfit.reading.names import lookalikes
from grnfit.reading.naming import Naming


def check_deletions(expression: Expression, network: Network, faults: Faults) -> None:
    for condition in expression.conditions:
        for gene in condition.deleted:
            if gene not in network.regulators:
                faults.add(
                    f"Gene {gene}, deleted in condition {condition.name}, is not in the network."
                    f"{suggestion(gene, network.genes)}"
                )
        for one in condition.forced:
            about = f"Gene {one.gene}, {one.how} in condition {condition.name},"
            if one.gene not in network.regulators:
                faults.add(f"{about} is not in the network.{suggestion(one.gene, network.genes)}")
            elif not one.fold and np.isnan(condition.values[np.isin(expression.genes, one.gene)]).all():
                faults.add(
                    f"{about} has no values there. State its fold, as in {one.gene}*{4**one.direction:g}."
                )


def check_given(expression: Expression, given: Collection[str], faults: Faults) -> None:
    for gene in given:
        row = np.isin(expression.genes, gene)
        if lacking := [
            condition.name
            for condition in expression.conditions
            if gene not in condition.deleted and np.isnan(condition.values[row]).all()
        ]:
            faults.add(
                f"--given makes {gene} follow its measurements, but it has none in {listing(lacking)}. "
                "If it is deleted there, say so with --deleted."
            )


def usable_network(network: Network, expression: Expression, rated: Collection[str] | None) -> Network:
    """The measured genes and those upstream of them. `rated` has the genes of the rates table, if any."""
    in_network, has_row = set(network.genes), set(expression.genes)
    has_value = np.any(
        [~np.isnan(condition.values).all(axis=1) for condition in expression.conditions], axis=0
    )
    measured = in_network.intersection(expression.genes[row] for row in np.flatnonzero(has_value))
    if not measured:
        raise InputError(
            f"No gene of the network ({listing(network.genes, 3)}) has values in the expression data "
            f"({listing(expression.genes, 3)}). Use the same kind of name in both, map them with --names, "
            "or choose other columns with --column gene=HEADING, regulator=HEADING or target=HEADING."
        )
    extra = [gene for gene in expression.genes if gene not in in_network]
    rowless = [gene for gene in network.genes if gene not in has_row]
    _refuse_mistakes(rowless, extra, measured, rated)
    regulators = list(dict.fromkeys(regulator for regulator, _ in network.edges))
    if len(regulators) > 2 and has_row.isdisjoint(regulators):
        raise InputError(
            f"No regulator of the network ({listing(regulators, 3)}) is in the expression data "
            f"({listing(expression.genes, 3)}), so they may have another kind of name. Map them with --names "
            "or, if none was measured, give one an empty row in the expression table."
        )

    kept = network.with_ancestors(measured)
    if extra:
        notices.warning(f"Genes that are not in the network were left out of the data: {listing(extra)}.")
    if hidden := [gene for gene in network.genes if gene in kept and gene not in measured]:
        notices.warning(
            f"Genes with no data stay in the network as unmeasured regulators: {listing(hidden)}."
        )
    if dropped := [gene for gene in network.genes if gene not in kept]:
        notices.warning(
            f"Genes with no data, and no measured gene downstream, were left out: {listing(dropped)}."
        )
    return network.subnetwork(kept)


def _refuse_mistakes(
    rowless: list[str], extra: list[str], measured: set[str], rated: Collection[str] | None
) -> None:
    faults = Faults()
    # Among many genes, some name is always close by chance.
    few_extra = len(extra) <= min(max(3, len(measured) // 10), 20)
    unknown, alike = [], lookalikes(rowless, extra)
    for gene in rowless:
        hint = f" Did you mean {alike[gene]}?" if gene in alike else few_extra and suggestion(gene, extra)
        if hint:
            if not (gene + hint).isascii():
                hint += " If a letter is garbled, save both files as UTF-8."
            faults.add(
                f"Gene {gene} is in the network but not in the expression data.{hint} Spell it the same "
                f"in both, or if they are different genes, give {gene} an empty row in the expression table."
            )
        elif rated is not None and gene not in rated:
            unknown.append(gene)
    if unknown and rated is not None and all(gene in rated for gene in measured):
        for gene in unknown[:20]:
            faults.add(
                f"Gene {gene} is in the network, but in neither the expression data nor the degradation "
                f"table.{suggestion(gene, measured)} To keep it as an unmeasured gene, give it a rate, or an "
                "empty row in the expression table."
            )
        if unknown[20:]:
            faults.add(f"The same holds for {listing(unknown[20:])}.")
    faults.raise_if_any()


def cut_to(network: Network, data: Expression) -> Expression:
    conditions = tuple(
        replace(condition, deleted=tuple(gene for gene in condition.deleted if gene in network.regulators))
        for condition in data.conditions
    )
    return replace(data, conditions=conditions).for_genes(network.genes)


def named_genes(given: str | Iterable[str], option: str, network: Network, naming: Naming) -> tuple[str, ...]:
    names = [
        name for text in ([given] if isinstance(given, str) else given) for name in split_genes(str(text))
    ]
    genes = tuple(dict.fromkeys(naming.rename(names, option)))
    if faults := [
        f"{option} names {gene}, which is not in the network.{suggestion(gene, network.genes)}"
        for gene in genes
        if gene not in network.regulators
    ]:
        raise InputError(*faults)
    return genes
