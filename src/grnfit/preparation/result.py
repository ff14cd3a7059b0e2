"""What `prep` returns."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.expression import Expression
from grnfit.expression.profiles import profiles, sample_table
from grnfit.network import Network
from grnfit.results import BaseResult
from grnfit.tasks.options import Progress
from grnfit.tasks.progress import counting, usual_progress
from grnfit.writing.csv_files import write_csv


def long_table(expression: Expression) -> pd.DataFrame:
    """A row for each gene and sample, missing values included."""
    samples = sample_table(expression)
    conditions = {condition.name: condition for condition in expression.conditions}
    time = expression.time_label
    labels = {
        time: [repr(value).removesuffix(".0") for value in samples["time"].tolist()],
        "condition": samples["condition"],
        "replicate": samples["replicate"].astype(str),
        "deleted": [";".join(conditions[name].deleted) for name in samples["condition"]],
        "baseline": [conditions[name].baseline for name in samples["condition"]],
    }
    columns = {
        heading: np.tile(np.array(cells, dtype=object), len(expression.genes))
        for heading, cells in labels.items()
    }
    table = pd.DataFrame(
        {"gene": np.repeat(np.array(expression.genes, dtype=object), len(samples)), **columns}
    )
    table.insert(2, "value", profiles(expression).ravel())
    return table


@dataclass(frozen=True, eq=False, repr=False)
class Prepared(BaseResult):
    """Ratios with their statistics, and a cut network. A part that was not asked for is None."""

    kind = "prep"

    expression: Expression | None = None
    statistics: pd.DataFrame | None = None
    any_change: pd.DataFrame | None = None
    significant_counts: pd.DataFrame | None = None
    size_factors: pd.DataFrame | None = None
    outliers: pd.DataFrame | None = None
    z_scores: pd.DataFrame | None = None
    network: Network | None = None
    inputs: tuple[Path, ...] = ()
    _progress: Progress | None = None  # of saving

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write each part as a CSV file of its name."""
        self._save(Path(folder), overwrite, self.inputs)

    def _write_tables(self, folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
        """Writing is most of a long run."""
        total = sum(table.size for table in tables.values())
        with nullcontext(self._progress) if self._progress else usual_progress() as progress:
            wrote = counting(progress, "Writing cells", total)
            for name, table in tables.items():
                write_csv(
                    table, folder / f"{name}.csv", rounded=set(table.columns) - {"value", "time"}, wrote=wrote
                )

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        parts = vars(self) | {
            "expression": self.expression and long_table(self.expression),
            "network": self.network and pd.DataFrame(self.network.edges, columns=["regulator", "target"]),
        }
        return {name: part for name, part in parts.items() if isinstance(part, pd.DataFrame)}

    @property
    def summary(self) -> str:
        lines = []
        if self.expression and self.any_change is not None:
            lines.append(f"Log2 ratios of {len(self.expression.genes):,} genes")
            by_condition = self.any_change.groupby("condition")["q_moderated"]
            for condition in self.expression.conditions:
                q = by_condition.get_group(condition.name).dropna()
                verdict = f"{(q < 0.05).sum():,} of {len(q):,} genes change (moderated F test, q < 0.05)"
                lines.append(
                    f"  {condition.name}: {len(condition.times):,} samples; "
                    f"{verdict if len(q) else 'no tests, for want of replicates'}"
                )
        if self.network:
            lines.append(
                f"Network of {len(self.network.genes):,} genes and {len(self.network.edges):,} edges"
            )
        return "\n".join(lines)
