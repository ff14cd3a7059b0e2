"""The results of `fit`, `discover` and `efa`."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from grnfit.errors import plural
from grnfit.results import Findings
from grnfit.sem import report
from grnfit.sem.constants import REJECTED
from grnfit.sem.discovery.search import Procedure
from grnfit.sem.moments import Likelihood
from grnfit.writing.formats import ARCHIVE, RECORD
from grnfit.writing.records import RECORD_VERSION

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Section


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

    def _is_sound(self) -> bool:
        return self.facts["proper"]

    def _headline(self) -> str:
        negation = "do not " * int(self.facts["pvalue"] > REJECTED)
        return f"The data {negation}reject this model." if self.facts["df"] else ""

    def _methods(self) -> tuple[str, "Section"]:
        return report.PATHS, report.methods(self._done(), self.facts["version"], self.facts["seed"])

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
        return network_diagram(self.paths, genes, f"The network found: a {self.facts['network_fit']} fit")

    def _headline(self) -> str:
        how = "well" if self.facts["network_fit"] == "good" else "poorly"
        factors = plural(self.facts["factors"], "unmeasured factor")
        found = f"A network with {factors} fits the genes of the chain {self.facts['chain']} {how}."
        rivals = plural(len(self.tables["alternatives"]), "other network")
        tied = f" It is nearly tied with {rivals}, so not every path is settled."
        return found + tied * bool(len(self.tables["alternatives"]))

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

    def _is_sound(self) -> bool:
        return self.facts["converged"] and not (self.table.communality >= 1).any()

    def _headline(self) -> str:
        factors = plural(self.facts["factors"], "factor")
        return f"With {factors}, {self.table.communality.mean():.0%} of the variance is explained."

    def _methods(self) -> tuple[str, "Section"]:
        done = (
            f"Factors ({self.facts['factors']}) were extracted from the correlations of {self.facts['n']:,} "
            "profiles by principal axes, and rotated by varimax with Kaiser's normalisation, "
            "as in Aburatani (2011)."
        )
        return report.SCREE, report.methods(done, self.facts["version"], self.facts["seed"])


KINDS: dict[str, type[Findings]] = {kind.kind: kind for kind in (SemFit, Discovery, FactorAnalysis)}
