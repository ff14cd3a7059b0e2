"""Whether the data show shifts, and the regressions' data without them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from grnfit.inference.regression.sample_shifts.doubt import doubts_of
from grnfit.inference.regression.sample_shifts.model import Account, Gene, Model
from grnfit.numerics import Flags, Floats

_FEWEST_GENES = 5  # among fewer, any two that move together would pass for a shift
_EVIDENCE = 2.0  # the log likelihood ratio at which shifts are removed
_NEGLIGIBLE = 0.25  # shifts that typically move the weights by fewer standard errors are left in
_MOST_HIDDEN = 3
_GOOD_FIT, _POOR_FIT = 1.1, 1.5  # misfits, where 1 is chance
_CAUTION = 1.5  # in small networks the curvature understates the doubt; set by simulation
_SMALLEST_FACTOR = 0.25  # a factor estimated near 0 would magnify its sample without bound


@dataclass(frozen=True, eq=False)
class Shifts:
    sizes: Floats | None  # per sample, in log2 units or as the factor less 1; None if the data show none
    blocks: list[Floats]  # per gene, without the shifts
    doubts: list[Floats]  # per gene: R, where R R' adds to its weights' covariance


def find_shifts(used: Sequence[Flags], blocks: Sequence[Floats], logarithmic: bool) -> Shifts | None:
    """None if too few genes can bear on the question.

    Args:
        used: Per gene, the samples of its regression.
        blocks: Per gene, a row for each of those: its value, then its regulators'.
    """
    fitted = (Gene.of(own, block, logarithmic) for own, block in zip(used, blocks, strict=True))
    genes = {index: gene for index, gene in enumerate(fitted) if gene}
    if len(genes) < _FEWEST_GENES:
        return None
    model = Model(list(genes.values()))
    best, accounts, misfit = _compare(model)
    # Another account that fits about as well widens each interval towards its own weights.
    rivals = np.array([account.changes - best.changes for account in accounts]).T
    rivals *= np.sqrt(softmax(_support(accounts, misfit)))
    doubts = [np.zeros((block.shape[1] - 1, 0)) for block in blocks]
    for (index, gene), part in zip(genes.items(), model.per_gene(rivals), strict=True):
        doubts[index] = gene.to_weights @ part
    if not best.spread:
        return Shifts(None, list(blocks), doubts)
    cleaned = [_without(block, best.shift[own], logarithmic) for own, block in zip(used, blocks, strict=True)]
    for row, ((index, gene), doubt) in enumerate(zip(genes.items(), doubts_of(best), strict=True)):
        # A gene's own noise must stay out of its correction: that is how centring invents negative weights.
        shift, hidden = (part[gene.used] for part in best.without(row))
        cleaned[index] = block = _without(blocks[index], shift, logarithmic)
        # Hidden factors stay as noise. What they lend the weights goes, but is counted as doubt.
        regulators = block[:, 1:] - block[:, 1:].mean(axis=0)
        lent = np.linalg.lstsq(regulators, gene.noise * hidden, rcond=1e-10)[0]
        block[:, 0] -= regulators @ lent
        doubts[index] = np.column_stack([doubts[index], _CAUTION * np.sqrt(misfit) * doubt, lent])
    return Shifts(best.shift, cleaned, doubts)


def _compare(model: Model) -> tuple[Account, list[Account], float]:
    """The account to use, all that were tried, and by how much the likelihood overstates its case."""
    accounts = model.accounts(0, 1.0)
    best = _chosen(accounts, 1.0)
    if not best.spread or (misfit := best.misfit()) < _GOOD_FIT:
        return best, accounts, 1.0
    # A regulator that the network lacks also ties genes together, and would be taken for the shift.
    for hidden in range(1, min(_MOST_HIDDEN, len(model.genes) // 4) + 1):
        accounts += model.accounts(hidden, 1.0)
        if (best := accounts[np.argmax(_support(accounts, 1.0))]).hidden.shape[1] < hidden:
            break
    if (left := best.misfit()) < _POOR_FIT:
        return _chosen(accounts, 1.0), accounts, misfit
    accounts = [one for hidden in sorted({0, best.hidden.shape[1]}) for one in model.accounts(hidden, left)]
    return _chosen(accounts, left), accounts, misfit


def _support(accounts: list[Account], misfit: float) -> Floats:
    return np.array([account.support(misfit) - _EVIDENCE * bool(account.spread) for account in accounts])


def _chosen(accounts: list[Account], misfit: float) -> Account:
    best, plain = accounts[np.argmax(_support(accounts, misfit))], accounts[0]
    moves = np.delete(best.changes - plain.changes, best.model.first[1:] - 1)  # all but the intercepts
    return best if best.spread and moves @ moves > _NEGLIGIBLE**2 * moves.size else plain


def _without(block: Floats, sizes: Floats, logarithmic: bool) -> Floats:
    if logarithmic:
        return block - sizes[:, None]
    means, factors = block.mean(axis=0), 1 + sizes[:, None]
    return means + (block - means * factors) / np.maximum(factors, _SMALLEST_FACTOR)
