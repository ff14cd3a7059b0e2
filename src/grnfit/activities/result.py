"""What `grnfit.activity` returns."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from grnfit.activities import summary
from grnfit.errors import InputError, listing
from grnfit.results import Abstract, Findings
from grnfit.writing.formats import DATA, RECORD
from grnfit.writing.records import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Page

_SIGNS = {"edges": "known_sign", "proposals": "sign", "core": "sign"}


@dataclass(frozen=True, eq=False, repr=False)
class Activities(Findings):
    """The regulators that respond, the edges that act, and those that are missing."""

    kind = "activity"
    table_names = ("regulators", "activities", "edges", "proposals", "core")
    other_files = (RECORD, DATA)

    @classmethod
    def _of(cls, record: Record) -> Self:
        signed = {name: record.tables[name].astype({sign: "Int64"}) for name, sign in _SIGNS.items()}
        if "finding" in (regulators := record.tables["regulators"]):
            signed["regulators"] = regulators.astype({"finding": "Int64"})
        return super()._of(replace(record, tables={**record.tables, **signed}))

    @property
    def regulators(self) -> pd.DataFrame:
        return self.tables["regulators"]

    @property
    def activities(self) -> pd.DataFrame:
        return self.tables["activities"]

    @property
    def sample_activities(self) -> pd.DataFrame:
        """A row for each sample, and a column for each regulator."""
        if "sample_activities" not in self.tables:
            raise InputError("This result holds no samples' activities. Run `activity` on the samples.")
        return self.tables["sample_activities"]

    @property
    def edges(self) -> pd.DataFrame:
        return self.tables["edges"]

    @property
    def proposals(self) -> pd.DataFrame:
        return self.tables["proposals"]

    @property
    def core(self) -> pd.DataFrame:
        return self.tables["core"]

    def __repr__(self) -> str:
        return self.described(Path("DIR"))

    def described(self, folder: Path) -> str:
        """The finding, with the command that fits the core network once the result is saved in `folder`."""
        return self._abstract(folder).text(self.common_names)

    def plot(
        self, regulators: str | Iterable[str] | None = None, conditions: str | Iterable[str] | None = None
    ) -> "Figure":
        """One comparison as ranked effects with their samples, and several as a heat map.

        Args:
            regulators: By identifier or common name, in the order to draw. By default, the strongest.
            conditions: By default, all.
        """
        from grnfit.activities.figures import overview

        scored = list(self.activities.regulator.unique())
        known = {self.common_names.get(one, one): one for one in scored} | {one: one for one in scored}
        rows = _chosen("regulator with a score", regulators, known)
        columns = _chosen("condition", conditions, {one: one for one in self.activities.condition.unique()})
        return self.common_names.in_figure(overview(self.tables, self.facts["time_unit"], rows, columns))

    def _abstract(self, folder: Path | None = None) -> Abstract:
        """A page is given no `folder`, since it may be sent to others."""
        step, command = summary.advice(self.regulators, self.facts), ""
        if len(self.core) and self.data:
            step = "Model when and how they regulate" + (":" if folder else ", from this report's folder:")
            place = f"{shlex.quote(str(folder))} -o core-fit" if folder else ". -o ../core-fit"
            command = f"grnfit fit {place}"
        headline, leading = (
            summary.headline(self.tables, self.facts),
            summary.leading(self.tables, self.facts),
        )
        return Abstract(headline, leading, summary.checks(self.regulators, self.facts), step, command)

    def _opening(self) -> "Page":
        from grnfit.activities.report import opening

        return opening(super()._opening(), self.tables, self.facts)

    def _page(self, figure: "Figure") -> "Page":
        from grnfit.activities.report import activity_page

        return activity_page(self._opening(), figure, self.tables, self.facts)


def _chosen(noun: str, given: str | Iterable[str] | None, known: dict[str, str]) -> list[str]:
    if given is None:
        return []
    names = [given] if isinstance(given, str) else list(map(str, given))
    if not names or (absent := [name for name in names if name not in known]):
        fault = f"No {noun} is named {listing(absent)}." if names else f"Name at least one {noun}."
        raise InputError(f"{fault} Choose from: {listing(known)}.")
    return list(dict.fromkeys(known[name] for name in names))


KINDS = {Activities.kind: Activities}
