"""Findings as users get them: with a figure, a page and files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from grnfit.old.analyses import write_findings
from grnfit.old.findings import Findings
from grnfit.writing.folders import new_folder
from grnfit.writing.formats import REPORT, check_format

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Presented(Findings):
    """A summary in words, tables (`table` is the main one), headline `facts` and a figure."""

    inputs: tuple[Path, ...] = ()  # never replaced by the output

    def plot(self) -> "Figure":
        from grnfit.old.figures import findings_figure

        return findings_figure(self)

    def save(
        self,
        folder: str | PathLike[str],
        *,
        overwrite: bool = False,
        report: bool = True,
        figures: str | None = None,
    ) -> Path:
        """Write the tables and `analysis.json`, and return the folder that holds them.

        Args:
            report: Whether to add `figure.png` and `report.html`. An analysis joins its fit's report instead.
            figures: Also save the figure as "svg", "pdf" or "png".
        """
        figures, place = check_format(figures), self._place(Path(folder))
        with new_folder(place, overwrite, self.inputs) as staging:
            self._write_tables(staging)
            if formats := {"png" if report else None, figures} - {None}:
                from grnfit.page.style import save_figure

                figure = self.plot()
                for suffix in formats:
                    save_figure(figure, staging / f"figure.{suffix}")
                if report:
                    self._write_report(staging, figure)
        return place

    def _place(self, folder: Path) -> Path:
        return folder

    def _write_tables(self, folder: Path) -> None:
        write_findings(self, "", folder)

    def _write_report(self, folder: Path, figure: "Figure") -> None:
        write_findings_page(self, figure, folder)

    def _repr_html_(self) -> str:
        from grnfit.old.findings_page import findings_in_notebook

        return findings_in_notebook(self)


def write_findings_page(findings: Findings, figure: "Figure", folder: Path) -> None:
    from grnfit.old.findings_page import findings_page
    from grnfit.page.parts import page_html

    (folder / REPORT).write_text(page_html(findings_page(findings, figure)), encoding="utf-8")
