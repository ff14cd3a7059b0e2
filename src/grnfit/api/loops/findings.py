"""What the functions of `grnfit.loops` return."""

from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from grnfit.analysis.findings import Findings
from grnfit.io.analyses import write_findings
from grnfit.io.output import new_folder
from grnfit.io.tables.files import checksum

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class LoopFindings(Findings):
    """A summary in words, tables (`table` is the main one), headline `facts` and a figure."""

    inputs: tuple[Path, ...] = ()

    def plot(self) -> "Figure":
        from grnfit.report.analyses import findings_figure

        return findings_figure(self)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tables, `analysis.json` and `figure.png`."""
        from grnfit.report.style import save_figure

        with new_folder(Path(folder), overwrite, self.inputs) as staging:
            write_findings(
                Findings(self.kind, self.title, self.summary, self.tables, self.facts), "", staging
            )
            save_figure(self.plot(), staging / "figure.png")


def provenance(files: tuple[Path, ...], seed: int) -> dict[str, float | str]:
    """The facts that let a run be repeated."""
    inputs = "; ".join(f"{name} (SHA-256 {digest})" for name, digest in map(checksum, files))
    return {"seed": seed, "version": version("grnfit"), "inputs": inputs}
