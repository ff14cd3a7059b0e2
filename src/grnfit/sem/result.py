"""The results of `fit`, `discover` and `efa`."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from grnfit.errors import listing, plural
from grnfit.numerics import confidence
from grnfit.results import Abstract, Check, Findings
from grnfit.sem import report
from grnfit.sem.constants import GOOD_CFI, GOOD_RMSEA, REJECTED
from grnfit.sem.discovery.search import Procedure
from grnfit.sem.moments import Likelihood
from grnfit.writing.formats import ARCHIVE, RECORD
from grnfit.writing.records import RECORD_VERSION

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Section

_LEADING = 5
_SIGNS: Check = (None, "Signs need not mean activation or repression.")


@dataclass(frozen=True, eq=False, repr=False)
class SemFit(Findings):
    """A fitted structural equation model: `parameters`, `modification_indices` and `facts`."""

    kind = "sem-fit"
    table_names: ClassVar[tuple[str, ...]] = ("parameters", "modification_indices")
    other_files = (RECORD, "model.lav", ARCHIVE)
    syntax: str = field(default="", kw_only=True)  # the model, with lavaan's defaults written out

    @property
    def parameters(self) -> pd.DataFrame:
        return self.tables["parameters"]

    @property
    def modification_indices(self) -> pd.DataFrame:
        return self.tables["modification_indices"]

    def _write_tables(self, folder: Path, tables: Mapping[str, Any]) -> None:
        """Also `model.lav`, and `fit.json`, in which a figure with no value is null."""
        super()._write_tables(folder, tables)
        for name, table in self.tables.items():
            if "op" in table:  # scripts match on lavaan's operator, which is not the user's text
                path = folder / f"{name}.csv"
                path.write_bytes(path.read_bytes().replace(b",'=~,", b",=~,"))
        (folder / "model.lav").write_text(self.syntax, encoding="utf-8")
        facts = {
            name: None if isinstance(fact, float) and not math.isfinite(fact) else fact
            for name, fact in self.facts.items()
        }
        record = {"format_version": RECORD_VERSION, "kind": self.kind} | facts | {"model": self.syntax}
        (folder / ARCHIVE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    def _draw(self) -> "Figure":
        from grnfit.sem.figures import path_diagram

        figure = path_diagram(self.parameters)
        if not self.facts["proper"]:
            figure.suptitle("Improper fit: do not rely on these weights")
        return figure

    def _abstract(self) -> Abstract:
        facts, rows = self.facts, self.parameters[self.parameters.op.isin(["=~", "~"])]
        if not facts["proper"]:
            headline = "This fit is improper or did not converge. Do not rely on its estimates."
            return Abstract(headline, pd.DataFrame(), [(False, facts["problems"])], "Simplify the model.")
        paths = (rows.lhs + " -> " + rows.rhs).where(rows.op == "=~", rows.rhs + " -> " + rows.lhs)
        leading = _strongest(paths, rows.std_all)
        if not facts["df"]:
            headline = "The model has no degrees of freedom, so its fit cannot be tested."
            return Abstract(headline, leading, [_SIGNS], "Add genes, or remove a path.")
        kept, close = facts["pvalue"] > REJECTED, facts["cfi"] > GOOD_CFI and facts["rmsea"] < GOOD_RMSEA
        measures = f"CFI {facts['cfi']:.3f}, RMSEA {facts['rmsea']:.3f}"
        misfit = f"The misfit is {'small' if close else 'not small'} ({measures})."
        test = f"chi-square {facts['chisq']:.1f} on {facts['df']} df"
        return Abstract(
            f"The data {'do not ' * bool(kept)}reject this model ({test}).",
            leading,
            [(True if close else None if kept else False, misfit), _SIGNS],
            "Fit a rival model, since others may fit as well."
            if kept
            else "See modification_indices.csv for what the model lacks.",
        )

    def _methods(self) -> tuple[str, "Section"]:
        return report.CAPTION, report.methods(
            self._done(), self.facts["version"], self.facts["seed"], report.PATHS
        )

    def _done(self) -> str:
        return (
            f"A structural equation model, as in Aburatani (2011), was fitted to {self.facts['n']:,.0f} "
            f"profiles by {'full-information ' * (self.facts['estimator'] == 'FIML')}maximum likelihood. "
            f"Chi-square uses {Likelihood.named(self.facts['likelihood']).divisor}."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(SemFit):
    """The fit of the model found, whose `tables` also tell how it was found and how sure it is."""

    kind = "sem-discover"
    table_names = (*SemFit.table_names, "paths", "targets", "fits", "stages", "steps", "alternatives")

    @property
    def paths(self) -> pd.DataFrame:
        """The network, as fitted before any error covariance was added."""
        return self.tables["paths"]

    def _draw(self) -> "Figure":
        from grnfit.sem.figures import network_diagram

        genes = [self.tables["stages"]["regulator"].iloc[0], *self.tables["targets"]["gene"]]
        return network_diagram(
            self.paths, genes, f"The network found: a {self.facts['network_fit']} fit", self._disputed()
        )

    def _disputed(self) -> list[str]:
        """The paths that most tied networks lack."""
        deleted = self.tables["alternatives"].deleted
        lacking = Counter(path for paths in deleted for path in paths.split("; ") if path)
        return [path for path, count in lacking.items() if 2 * count > len(deleted)]

    def _abstract(self) -> Abstract:
        facts, paths, good = self.facts, self.paths, self.facts["network_fit"] == "good"
        names, rivals = paths.source + " -> " + paths.target, len(self.tables["alternatives"])
        settled = ~names.isin(self._disputed()) & (paths.weight.abs() >= confidence.Z * paths.se)
        misfit = f"CFI is {facts['network_cfi']:.3f}, and RMSEA {facts['network_rmsea']:.3f}."
        tied = f"Nearly tied with {plural(rivals, 'other network')}; paths in doubt: {sum(~settled)}."
        checks = [
            *[(False, "The final fit is improper. Do not rely on its estimates.")] * (not facts["proper"]),
            (good, misfit),
            (None, tied) if rivals else (True, "The search met no other network that fits as well."),
            _SIGNS,
        ]
        factors = plural(facts["factors"], "unmeasured factor")
        headline = f"A network with {factors} fits the chain {facts['chain']} {'well' if good else 'poorly'}."
        step = (
            "Test the paths on new profiles."
            if "bootstrap" in self.tables
            else "Add --bootstrap 100 to see which paths recur."
        )
        return Abstract(headline, _strongest(names[settled], paths.standardised[settled]), checks, step)

    def _done(self) -> str:
        return (
            f"{super()._done()} Its unmeasured factors and paths were chosen from the same data by "
            f"{Procedure.named(self.facts['procedure']).words}, so its p-values and fit indices are "
            "optimistic." + " Outliers were first removed by Grubbs' test." * ("outliers" in self.tables)
        )


@dataclass(frozen=True, eq=False, repr=False)
class FactorAnalysis(Findings):
    """An exploratory factor analysis: the tables loadings, unrotated and eigenvalues, and a scree plot."""

    kind = "sem-efa"
    table_names = ("loadings", "unrotated", "eigenvalues")

    @property
    def loadings(self) -> pd.DataFrame:
        """Genes by factors, after rotation."""
        return self.table.set_index("gene").drop(columns="communality")

    def _draw(self) -> "Figure":
        from grnfit.sem.figures import scree_plot

        return scree_plot(self.tables["eigenvalues"], self.facts["factors"])

    def _abstract(self) -> Abstract:
        loadings, shares = self.loadings, self.table.communality
        genes, count = loadings.shape
        proper = bool(self.facts["converged"]) and not (shares >= 1).any()
        faults = {
            "This solution is improper or did not converge. Do not rely on it.": not proper,
            f"{genes} genes cannot determine {count} factors.": (genes - count) ** 2 < genes + count,
        }
        checks: list[Check] = [(False, fault) for fault, found in faults.items() if found]
        rows = [(name, listing(own.abs().nlargest(3).index)) for name, own in loadings.items()]
        step = (
            "Write the factors as a model for `grnfit sem fit`."
            if count
            else "Add profiles, or choose other genes."
        )
        return Abstract(
            f"With {plural(count, 'factor')}, {shares.mean():.0%} of the variance is explained.",
            pd.DataFrame(rows[:_LEADING], columns=["factor", "leading genes"]),
            checks or [(True, "The solution is proper.")] * bool(count),
            "Ask for fewer --factors." if checks else step,
        )

    def _methods(self) -> tuple[str, "Section"]:
        done = (
            f"Factors ({self.facts['factors']}) were extracted from the correlations of {self.facts['n']:,} "
            "profiles by principal axes, and rotated by varimax with Kaiser's normalisation, "
            "as in Aburatani (2011)."
        )
        return report.SCREE, report.methods(done, self.facts["version"], self.facts["seed"])


def _strongest(paths: pd.Series, weights: pd.Series) -> pd.DataFrame:
    top = weights.astype(float).abs().nlargest(_LEADING).index
    return pd.DataFrame({"path": paths[top], "standardised weight": weights[top].map("{:+.2f}".format)})


KINDS: dict[str, type[Findings]] = {kind.kind: kind for kind in (SemFit, Discovery, FactorAnalysis)}
