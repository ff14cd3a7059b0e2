"""The parts of a page, and its HTML. Users' text reaches it only through Jinja's escaping or as JSON."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import matplotlib as mpl
import numpy as np
import orjson
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from grnfit.writing.common_names import CommonNames
from grnfit.writing.encoding import significant

_MOST_CELLS, _NOTEBOOK_ROWS = 200_000, 12
_DIGITS = 6  # more would only fill the page
_JSON = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS  # NaN becomes null
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "grnfit"}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
DAHLQUIST = (
    "Dahlquist et al. (2015). Parameter estimation for gene regulatory networks from microarray data: cold "
    "shock response in Saccharomyces cerevisiae. doi:10.1007/s11538-015-0092-6"
)
ZHANG = (
    "Zhang, Zhang, Zhang and Wang (2018). Hierarchical parameter estimation of GRN based on topological "
    "analysis. IET Systems Biology 12(6):294-303. doi:10.1049/iet-syb.2018.5015"
)
CAO = (
    "Cao and Zhao (2008). Estimating dynamic models for gene regulation networks. "
    "Bioinformatics 24(14):1619-1624. doi:10.1093/bioinformatics/btn246"
)
ABURATANI = (
    "Aburatani (2011). Application of structure equation modeling for inferring a serial transcriptional "
    "regulation in yeast."
)


@dataclass(frozen=True, eq=False)
class PageTable:
    """A data frame as a page shows it, under a title."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    folded: bool = False
    role: str = ""  # by which a script finds it; it is then never cut short. "edges" has its intervals drawn


@dataclass(frozen=True, eq=False)
class Section:
    """A section of a page. Its parts appear in the order of these fields."""

    title: str
    text: Sequence[str] = ()
    widget: str = ""  # "genes" or "curves", which genes.js fills, or "regulators"
    figure: Figure | None = None
    tables: Sequence[PageTable] = ()
    references: Sequence[str] = ()


@dataclass(frozen=True)
class CheckLine:
    """One check in a few words. `passed` is None where it leaves a doubt, or could not be run."""

    passed: bool | None
    text: str


@dataclass(frozen=True, eq=False)
class Page:
    """The content of a report: its first screen, folded cards, and sections."""

    title: str  # what was analysed
    headline: str  # the finding, in one line
    cards: Mapping[str, Sequence[str]]  # folded below the first screen: a heading and its sentences
    sections: Sequence[Section] = ()
    warnings: Sequence[str] = ()
    data: Mapping[str, Any] = field(default_factory=dict)  # for the script
    script: str = "genes.js"  # the asset that fills the widgets
    figure: Figure | None = None  # the picture that shows the finding
    caption: str = ""
    leading: pd.DataFrame | None = None  # a few rows, with their cells as they are shown
    checks: Sequence[CheckLine] = ()
    next_step: str = ""

    def named(self, names: CommonNames) -> "Page":
        """With genes under their common names. Their identifiers can still be looked up."""

        def changed(part: Any) -> Any:
            if isinstance(part, Page | Section | PageTable | CheckLine):
                return replace(part, **{one.name: changed(getattr(part, one.name)) for one in fields(part)})
            if isinstance(part, Figure):
                return names.in_figure(part)
            if isinstance(part, pd.DataFrame):
                return names.in_table(part)
            return list(map(changed, part)) if isinstance(part, list | tuple) else names.within(part)

        if not names:
            return self
        page, others = changed(self), self.data.get("other_names", {})
        known = {
            names.in_text(gene): [gene if one == names.get(gene) else one for one in others[gene]]
            for gene in others
        }
        return replace(page, data={**page.data, "other_names": known} if others else page.data)


def page_html(page: Page) -> str:
    tables = [table for section in page.sections for table in section.tables]
    data = {"tables": list(map(_table_data, tables)), **page.data}
    text = orjson.dumps(data, option=_JSON).decode().replace("<", "\\u003c")
    template = _templates().get_template("page.html")
    return template.render(page=page, tables=tables, data=Markup(text), version=version("grnfit"))


def notebook_html(page: Page, figure: Figure | None, table: pd.DataFrame) -> str:
    """The first screen, with this figure if it has none, and the top of a table. There is no script."""
    rows = table.head(_NOTEBOOK_ROWS).to_html(index=False, na_rep="", float_format="{:.3g}".format, border=0)
    more = max(len(table) - _NOTEBOOK_ROWS, 0)
    template = _templates().get_template("notebook.html")
    return template.render(page=replace(page, figure=page.figure or figure), table=Markup(rows), more=more)


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__, "assets")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"svg": _svg, "data_url": _data_url}
    templates.filters |= {"alignments": _alignments, "words_and_command": _words_and_command}
    templates.globals["asset"] = lambda name: Markup(loader.get_source(templates, name)[0])
    return templates


def _alignments(table: pd.DataFrame) -> list[str]:
    """The class of each column. Its cells are text, so numbers are known by how they start."""
    starts = (cells.dropna().astype(str).str.match(r"[-+\u2212<>\[]*\d|$") for _, cells in table.items())
    return ["number" if index and found.all() else "" for index, found in enumerate(starts)]


def _words_and_command(step: str) -> tuple[str, str]:
    """A step may end in a command, which stands alone or after a colon or a full stop."""
    words, *command = re.split(r"(?:^|(?<=[:.] ))(?=grnfit )", step.removeprefix("Next: "), maxsplit=1)
    return words, "".join(command)


def _svg(figure: Figure) -> Markup:
    """Matplotlib escapes the text in it."""
    drawn = io.StringIO()
    with mpl.rc_context(_SVG):
        figure.savefig(drawn, format="svg", metadata=_NO_METADATA)
    text = drawn.getvalue()
    # These ids are hashes of positions, whose last digits vary with how often the figure was laid out.
    for number, name in enumerate(re.findall(r'<clipPath id="(\w+)"', text)):
        text = text.replace(name, f"clip-{number}")
    return Markup(text[text.index("<svg") :])


def _data_url(figure: Figure) -> str:
    """As an image, a figure keeps its ids to itself."""
    return "data:image/svg+xml;base64," + base64.b64encode(_svg(figure).encode()).decode()


def _table_data(table: PageTable) -> dict[str, Any]:
    frame = table.frame if table.role else table.frame.head(_MOST_CELLS // max(table.frame.shape[1], 1))
    columns = [_cells(column) for _, column in frame.items()]
    names = list(map(str, frame.columns))
    return {"names": names, "columns": columns, "total": len(table.frame), "role": table.role}


def _cells(column: pd.Series) -> Any:
    if column.dtype.kind == "f" and not np.isinf(numbers := column.to_numpy(float, na_value=np.nan)).any():
        return significant(numbers, _DIGITS)
    if pd.api.types.infer_dtype(column) in ("string", "integer"):
        return column.to_numpy(object, na_value=None).tolist()
    return list(map(_cell, column.tolist()))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return str(value) if np.isinf(value) else float(f"{value:.{_DIGITS}g}")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str | int) else None if pd.isna(value) else str(value)
