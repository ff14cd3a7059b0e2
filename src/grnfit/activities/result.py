"""What `grnfit.activity` returns."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from grnfit.activities.summary import headline
from grnfit.errors import InputError, plural
from grnfit.results import Findings
from grnfit.writing.formats import DATA, RECORD
from grnfit.writing.records import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Page

_ANY_FOLDER = Path("DIR")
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
        return self.described(_ANY_FOLDER)

    def described(self, folder: Path) -> str:
        """The summary, with the command that fits the core network once the result is saved in `folder`."""
        return "\n".join([self.summary, *self._next_step(folder)])

    def _next_step(self, folder: Path) -> list[str]:
        if self.core.empty or not self.data:
            return []
        size = f"{plural(self.core.regulator.nunique(), 'regulator')} and {plural(len(self.core), 'edge')}"
        return [
            f"To model the core network of {size} with differential equations, run:",
            f"  grnfit fit {shlex.quote(str(folder))} -o core-fit",
        ]

    def _headline(self) -> str:
        return headline(self.regulators, self.facts)

    def _draw(self) -> "Figure":
        from grnfit.activities.figures import heat_map

        return heat_map(self.regulators, self.activities, self.facts["time_unit"])

    def _opening(self) -> "Page":
        from grnfit.activities.report import opening

        return opening(self.title, self.tables, self.facts, self._next_step(_ANY_FOLDER))

    def _page(self, figure: "Figure") -> "Page":
        from grnfit.activities.report import activity_page

        return activity_page(self._opening(), figure, self.tables, self.facts)


KINDS = {Activities.kind: Activities}
