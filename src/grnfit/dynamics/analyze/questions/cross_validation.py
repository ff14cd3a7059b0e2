"""Cross-validation: how well the model predicts values that it was not fitted to."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtr

from grnfit.dynamics.analyze import held_out
from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import (
    TOO_FEW_TIMES,
    Fold,
    cells_left_out,
    error_on,
    expect_refits,
    first_faults,
    folds_of,
    refit,
    without,
)
from grnfit.errors import Faults
from grnfit.inference.constants import SIGNIFICANT
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.posing import without_edges
from grnfit.tasks import Runner

_MOST_FOLDS = 12
WORSE = 1.1  # the ratio of errors from which a prediction is called worse, and not just no better
_ERRORS = ("error", "error_without_edges", "error_shuffled", "error_when_fitted", "floor")
WAYS = {"time": "time point", "strain": "strain"}
_TOO_FEW = {
    "time": TOO_FEW_TIMES,
    "strain": "There is one strain only, so none can be left out, and these data cannot show whether the "
    "network predicts another.",
}


class CrossValidation(Analysis):
    """The prediction errors on time points or strains left out, with the network and with no edges."""

    kind, heading = "cross-validation", "Cross-validation"

    def _fill(self, figure: Drawing) -> None:
        """The error on each set of values left out, with the network and without its edges."""
        from grnfit.dynamics.analyze.panels import name_rows
        from grnfit.page.style import GREY, PALETTE

        ways = self.table.groupby("by", sort=False)
        figure.set_size_inches(2 + 4.5 * len(ways), max(3.2, 1.6 + 0.35 * ways.size().max()))
        for axes, (way, folds) in zip(figure.subplots(1, len(ways), squeeze=False)[0], ways, strict=True):
            rows = np.arange(len(folds))
            axes.barh(rows - 0.18, folds.error, 0.36, color=PALETTE[0], label="the network")
            axes.barh(rows + 0.18, folds.error_without_edges, 0.36, color=GREY, label="no edges")
            if "error_shuffled" in folds:
                axes.plot(folds.error_shuffled, rows - 0.18, "X", color=PALETTE[1], label="shuffled wiring")
            axes.plot(
                folds.error_when_fitted, rows - 0.18, "o", color=PALETTE[4], label="network, if not left out"
            )
            if self.table.floor.any():
                axes.vlines(folds.floor, rows - 0.4, rows + 0.4, color="black", label="noise alone")
            name_rows(axes, folds.left_out.astype(str))
            axes.set(
                xlabel="mean squared error on the values left out",
                ylabel=f"{way} left out",
                title=f"By {way}",
            )
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2 * len(ways) + 1)


def cross_validation(
    fit: Fit | LatentFit, *, by: str, starts: int, seed: int, runner: Runner
) -> CrossValidation:
    faults = first_faults(fit, starts) if isinstance(fit, Fit) else Faults()
    if by not in (*WAYS, "both"):
        faults.add(f"by must be time, strain or both, not {by}.")
    deal = partial(folds_of, fit.problem) if isinstance(fit, Fit) else partial(held_out.latent_folds, fit)
    ways = {way: deal(way, _MOST_FOLDS) for way in WAYS if by in (way, "both")}
    impossible = [_TOO_FEW[way] for way, folds in ways.items() if not folds]
    if ways.get("strain") and isinstance(fit, Fit) and fit.hyperparameters.reach:
        del ways["strain"]
        impossible.append(
            "The stimulus reaches other genes in each series, so no series can be predicted from the rest."
        )
    if not any(ways.values()):
        faults.found += impossible
    faults.raise_if_any()
    if isinstance(fit, Fit):
        folds = [fold for some in ways.values() for fold in some]
        expect_refits(runner, fit.problem, len(folds), starts, bool(fit.staged))
        table = pd.DataFrame(runner.map("Cross-validating", partial(_validate, fit, starts, seed), folds))
    else:
        by_gene = held_out.held_out_errors(fit, [some for some in ways.values() if some], seed, runner)
        table = _by_fold(by_gene)
    overall = pd.DataFrame([_pool(str(way), rows) for way, rows in table.groupby("by", sort=False)])
    if "error_shuffled" in table:
        overall["p_shuffled"] = [_p_shuffled(by_gene[by_gene.by == way]) for way in overall.by]
    elif isinstance(fit, LatentFit):
        impossible.append(
            "Nearly all targets have the same regulators and signs, so shuffling tests nothing."
        )
    sentences = [sentence(row) for _, row in overall.iterrows()] + impossible
    if not table.converged.all():
        sentences.append(f"In {(~table.converged).sum()} of {len(table)} folds, a refit did not converge.")
    return CrossValidation._about(fit, " ".join(sentences), {"folds": table, "overall": overall}, {})


def _validate(fit: Fit, starts: int, seed: int, fold: Fold) -> dict[str, object]:
    cells, training = fit.problem.cells, without(fit.problem, fold)
    left_out = cells_left_out(fit.problem, training)

    def error(found: Fit) -> float:
        return error_on(fit.problem, left_out, found.problem.predict(found.values))

    network, bare = (refit(fit, problem, starts, seed) for problem in (training, without_edges(training)))
    return {
        "by": fold.by,
        "left_out": fold.label,
        "count": int(cells.count[left_out].sum()),
        "error": error(network),
        "error_without_edges": error(bare),
        "error_when_fitted": error(fit),
        "floor": error_on(fit.problem, left_out, cells.mean),
        "converged": network.converged and bare.converged,
    }


def _by_fold(by_gene: pd.DataFrame) -> pd.DataFrame:
    groups = by_gene.sort_values(["by", "fold"], ascending=[False, True]).groupby(
        ["by", "left_out"], sort=False
    )
    count, squares = groups["count"].sum(), groups[[name for name in _ERRORS if name in by_gene]].sum()
    return pd.concat([count, squares.div(count, axis=0), groups.converged.all()], axis=1).reset_index()


def _p_shuffled(by_gene: pd.DataFrame) -> float:
    """A one-sided t test of whether the network is just one more shuffle.

    The genes of one fit share its luck, so each wiring counts once. Its score is the mean of the genes' log
    errors, which a few wild predictions do not decide.
    """
    own, *others = np.log(by_gene[["error", *held_out.SHUFFLES]] + 1e-12).mean()
    spread = np.std(others, ddof=1) * np.sqrt(1 + 1 / len(others))
    return float(stdtr(len(others) - 1, (own - np.mean(others)) / max(spread, 1e-12)))


def _pool(by: str, folds: pd.DataFrame) -> dict[str, object]:
    errors = [name for name in _ERRORS if name in folds]
    means = {name: float(np.average(folds[name], weights=folds["count"])) for name in errors}
    won = int((folds.error < folds.error_without_edges).sum())
    return {"by": by, "folds": len(folds), "folds_won": won} | means


def sentence(row: pd.Series) -> str:
    opening = f"With each {WAYS[row.by]} left out in turn, the network"
    if np.isnan(row.error):
        return f"{opening} gave no prediction in some fold, as its model could not be integrated there."
    how = compared(np.divide(row.error, row.error_without_edges))
    text = (
        f"{opening} predicts {how} than the same genes with no edges: its mean squared error is "
        f"{row.error:.3g} against {row.error_without_edges:.3g}, and is the lower in {row.folds_won} of "
        f"{row.folds} folds."
    )
    if "p_shuffled" not in row:
        return text
    how = "clearly" if row.p_shuffled <= SIGNIFICANT else "not clearly"
    return (
        f"{text} Shuffled wiring has {row.error_shuffled:.3g}, and for the typical gene the network is {how} "
        f"better than that (p = {row.p_shuffled:.2g})."
    )


def compared(ratio: float) -> str:
    """`ratio` is the network's error over that with no edges."""
    return f"{ratio:,.1f} times worse" if ratio >= WORSE else "better" if ratio < 1 else "no better"
