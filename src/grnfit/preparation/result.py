"""What `prep` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from grnfit.experiment import Expression
from grnfit.network import Network
from grnfit.preparation.saved import long_table
from grnfit.tasks.options import Progress
from grnfit.tasks.progress import unseen, usual_progress
from grnfit.writing.csv_files import write_csv
from grnfit.writing.folders import new_folder

KIND = "prep"  # of its folder


@dataclass(frozen=True, eq=False)
class Prepared:
    """What `prep` made. A part that was not asked for is None."""

    expression: Expression | None = None
    statistics: pd.DataFrame | None = None
    any_change: pd.DataFrame | None = None
    significant_counts: pd.DataFrame | None = None
    size_factors: pd.DataFrame | None = None
    outliers: pd.DataFrame | None = None
    z_scores: pd.DataFrame | None = None
    network: Network | None = None
    inputs: tuple[Path, ...] = ()

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write each part as a CSV file of its name."""
        with usual_progress() as progress:
            self._save(Path(folder), overwrite, progress or unseen)

    def _save(self, folder: Path, overwrite: bool, progress: Progress) -> None:
        """Writing is most of a long run."""
        files = {f"{name}.csv": table for name, table in self._tables()}
        done, total = 0, sum(table.size for table in files.values())

        def wrote(cells: int) -> None:
            nonlocal done
            progress("Writing cells", done := done + cells, total)

        with new_folder(folder, KIND, overwrite, files, self.inputs) as staging:
            wrote(0)
            for name, table in files.items():
                write_csv(table, staging / name, rounded=set(table.columns) - {"value", "time"}, wrote=wrote)

    def _tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        if self.expression:
            yield "expression", long_table(self.expression)
        if self.network:
            yield "network", pd.DataFrame(self.network.edges, columns=["regulator", "target"])
        yield from ((name, part) for name, part in vars(self).items() if isinstance(part, pd.DataFrame))

    def __str__(self) -> str:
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
