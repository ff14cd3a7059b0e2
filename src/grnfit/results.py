"""The base of every result: a summary, tables, figures and a page, which are saved as one folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from grnfit.options import of_type
from grnfit.writing.common_names import CommonNames
from grnfit.writing.csv_files import write_csv
from grnfit.writing.folders import adding_to, check_folder, new_folder
from grnfit.writing.formats import RECORD, REPORT, check_format
from grnfit.writing.manifest import checksum
from grnfit.writing.records import Record, write_record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Page, PageTable, Section

Facts = Mapping[str, Any]  # headline numbers and settings, as `analysis.json` holds them
_AS_INPUT = ("core", "other_names")  # tables that are read again
_MOST_WORDS = 120  # a command adds a line that names the folder
_MARKS = {True: "Passed", False: "FAILED", None: "Caution"}
_EXAMPLES = Path(__file__).parent / "examples"
Check = tuple[bool | None, str]  # whether it passed, with None for a doubt, and its sentence


@dataclass(frozen=True, eq=False)
class Abstract:
    """A result in few words, as a command prints it and as its page opens."""

    headline: str
    leading: pd.DataFrame  # a few rows, with their cells as they are shown
    checks: Sequence[Check]
    next_step: str
    command: str = ""  # that takes the next step

    def text(self, names: CommonNames) -> str:
        """Where long names take up the words, rows are left out, and then the checks that passed."""
        table = names.in_table(self.leading)
        rows = [f"  {row}" for row in table.to_string(index=False).splitlines()] if len(table) else []
        checks = [
            f"{_MARKS[passed]}: {names.in_text(text)}"
            for passed, text in sorted(self.checks, key=lambda one: (False, None, True).index(one[0]))
        ]
        last = [f"Next: {names.in_text(self.next_step)}", *[f"  {self.command}"] * bool(self.command)]
        while True:
            text = "\n".join([names.in_text(self.headline), *rows, *checks, *last])
            if len(text.split()) <= _MOST_WORDS or not (rows or checks[1:]):
                return text
            rows, checks = (rows[:-1] if rows[2:] else [], checks) if rows else (rows, checks[:-1])


def is_simulated(inputs: str) -> bool:
    """Whether the checksums in `inputs` include that of a simulated example's data, or of a copy."""
    return any(
        checksum(path) in inputs
        for note in _EXAMPLES.glob("*/README.txt")
        if note.read_text(encoding="utf-8").startswith("Simulated")
        for path in note.parent.glob("*.csv")
        if path.stem in ("expression", "cov")
    )


class BaseResult:
    """A result that describes itself, and is saved as a folder of tables, figures and a page."""

    kind: ClassVar[str]  # of its folder, as on the command line
    table_names: ClassVar[tuple[str, ...]] = ()  # those that it always has, for a check before the work
    other_files: ClassVar[tuple[str, ...]] = ()
    figure_names: ClassVar[tuple[str, ...]] = ()  # that `figures` saves
    report_files: ClassVar[tuple[str, ...]] = ()  # that `report` adds

    if TYPE_CHECKING:  # each kind has these as fields or as properties

        @property
        def summary(self) -> str: ...
        @property
        def tables(self) -> Mapping[str, pd.DataFrame]: ...

    def __repr__(self) -> str:
        return self.summary

    def described(self, folder: Path) -> str:
        """The summary, once the result is saved in `folder`."""
        return repr(self)

    def _place(self, folder: Path) -> Path:
        return folder

    def _save(
        self,
        folder: Path,
        overwrite: bool,
        inputs: Iterable[Path],
        report: bool = False,
        figures: str | None = None,
    ) -> None:
        report = bool(of_type("report", bool | None, report))
        figures = check_format(figures)
        tables = self.tables
        with new_folder(
            folder, self.kind, overwrite, self._file_names(tables, report, figures), inputs
        ) as staging:
            self._write_tables(staging, tables)
            self._write_pictures(staging, report, figures)

    def _redraw(self, folder: Path, figures: str | None) -> None:
        """Write the page of a saved result anew."""
        with adding_to(folder, self.kind) as staging:
            self._write_pictures(staging, True, figures)

    @classmethod
    def _check_folder(
        cls, folder: Path, overwrite: bool, report: bool, figures: str | None, inputs: Iterable[Path]
    ) -> None:
        """Refuse now what saving would refuse after the work."""
        check_folder(folder, cls.kind, overwrite, cls._file_names(cls.table_names, report, figures), inputs)

    @classmethod
    def _file_names(cls, tables: Iterable[str], report: bool, figures: str | None) -> list[str]:
        pictures = [f"{name}.{figures}" for name in cls.figure_names if figures]
        return [*cls.other_files, *(f"{name}.csv" for name in tables), *cls.report_files * report, *pictures]

    def _write_tables(self, folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            write_csv(table, folder / f"{name}.csv")

    def _write_pictures(self, folder: Path, report: bool, figures: str | None) -> None:
        """The page, and the figures in the format that was asked for."""


def write_pictures(
    folder: Path, figures: Mapping[str, "Figure"], page: "Callable[[], Page] | None" = None
) -> None:
    """`figures` are by file name. The page comes last, since drawing moves a figure's layout a little."""
    from grnfit.page.parts import page_html
    from grnfit.page.style import save_figure

    for name, figure in figures.items():
        save_figure(figure, folder / name)
    if page:
        (folder / REPORT).write_text(page_html(page()), encoding="utf-8")


@dataclass(frozen=True, eq=False, repr=False)
class Findings(BaseResult):
    """A result that consists of a summary, tables (`table` is the main one), headline `facts` and a figure.

    Each kind is a subclass. Its figure and page come from these fields alone,
    so that a report can redraw them from the saved files.
    """

    other_files: ClassVar[tuple[str, ...]] = (RECORD,)
    figure_names = ("figure",)
    report_files: ClassVar[tuple[str, ...]] = ("figure.png", REPORT)

    title: str
    summary: str  # the finding in full; printing the result gives it in few words
    tables: Mapping[str, pd.DataFrame]  # by file name, less ".csv"; the first is the main one
    facts: Facts
    inputs: tuple[Path, ...] = ()  # never replaced by the output
    of_fit: str = ""  # the identity of the fit that an analysis is about
    data: bytes = b""  # the measurements, compressed, where a later step needs them
    common_names: CommonNames = field(default_factory=CommonNames)

    @classmethod
    def _of(cls, record: Record) -> Self:
        return cls(
            record.title,
            record.summary,
            record.tables,
            record.facts,
            (),
            record.of_fit,
            record.data,
            CommonNames(record.common_names),
        )

    def named(self, names: CommonNames) -> Self:
        """With the genes' common names in its sentences, and beside their identifiers in its tables."""
        tables = {
            name: table if name in _AS_INPUT else names.beside(table) for name, table in self.tables.items()
        }
        return replace(self, summary=names.in_text(self.summary), tables=tables, common_names=names)

    def __repr__(self) -> str:
        abstract = self._abstract()
        return abstract.text(self.common_names) if abstract else f"{self.title}\n{self.summary}"

    @property
    def table(self) -> pd.DataFrame:
        return next(iter(self.tables.values()))

    def plot(self) -> "Figure":
        from grnfit.page.style import styled

        return self.common_names.in_figure(styled(type(self)._draw)(self))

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
        self._save(place := self._place(Path(folder)), overwrite, self.inputs, report, figures)
        return place

    def _write_pictures(self, folder: Path, report: bool, figures: str | None) -> None:
        if suffixes := sorted(filter(None, {"png" * report, figures})):
            figure, own_page = self.plot(), report and REPORT in self.report_files
            write_pictures(
                folder,
                {f"figure.{one}": figure for one in suffixes},
                (lambda: self._page(figure).named(self.common_names)) if own_page else None,
            )

    def _write_tables(self, folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
        write_record(
            Record(
                self.kind,
                self.title,
                self.summary,
                tables,
                self.facts,
                self.of_fit,
                self.data,
                self.common_names,
            ),
            folder,
        )

    def _draw(self) -> "Figure":
        raise NotImplementedError

    def _abstract(self) -> Abstract | None:
        """None where the summary is short already, as an analysis of a fit has it."""
        return None

    def _methods(self) -> tuple[str, "Section"]:
        """The figure's caption, and what was done. Only findings with a page of their own need these."""
        raise NotImplementedError

    def _opening(self) -> "Page":
        """The first screen, but for its picture."""
        from grnfit.page.parts import CheckLine, Page

        page = Page(self.title, "", {"The finding in full": self.summary.splitlines()})
        if not (abstract := self._abstract()):
            return page
        return replace(
            page,
            headline="Simulated data: " * is_simulated(self.facts.get("inputs", "")) + abstract.headline,
            leading=abstract.leading if len(abstract.leading) else None,
            checks=[CheckLine(*check) for check in abstract.checks],
            next_step=f"{abstract.next_step} {abstract.command}".strip(),
        )

    def _page(self, figure: "Figure") -> "Page":
        from grnfit.page.parts import Section

        caption, methods = self._methods()
        sections = [
            Section("Tables", tables=self._result_tables(opened=1)),
            replace(methods, tables=self._fact_tables()),
        ]
        return replace(self._opening(), figure=figure, caption=caption, sections=sections)

    def _result_tables(self, opened: int) -> list["PageTable"]:
        from grnfit.page.parts import PageTable

        filled = [(name, table) for name, table in self.tables.items() if len(table)]
        return [
            PageTable(name.replace("_", " ").capitalize(), table, folded=index >= opened)
            for index, (name, table) in enumerate(filled)
        ]

    def _fact_tables(self) -> list["PageTable"]:
        from grnfit.page.parts import PageTable

        rows = [
            (name, f"{fact:.6g}" if isinstance(fact, float) else str(fact))
            for name, fact in self.facts.items()
            if fact == fact and fact != ""
        ]
        table = pd.DataFrame(rows, columns=["name", "value"])
        return [PageTable("Settings and headline numbers", table, folded=True)] if rows else []

    def _repr_html_(self) -> str:
        from grnfit.page.parts import notebook_html

        return notebook_html(
            self._opening().named(self.common_names), self.plot(), self.common_names.in_table(self.table)
        )
