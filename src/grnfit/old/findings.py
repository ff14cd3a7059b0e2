"""What an analysis returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """Its figure is drawn from these fields alone, so that a report can redraw it from the saved tables."""

    kind: str  # as on the command line, such as "random-networks"
    title: str
    summary: str  # the finding, in a few plain sentences
    tables: Mapping[str, pd.DataFrame]  # by file name, less ".csv"; the first is the main one
    facts: Mapping[str, float | str] = field(default_factory=dict)  # headline numbers and settings

    @property
    def table(self) -> pd.DataFrame:
        return next(iter(self.tables.values()))

    def __repr__(self) -> str:
        return f"{self.title}\n{self.summary}"
