"""Genes' common names, which take the place of their identifiers wherever people read them."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_GENE_COLUMNS = ("regulator", "target", "gene", "knockout")
# An identifier may have dots and hyphens within it. One with no letter cannot be told from a number.
_WORD = re.compile(r"(?<![\w.-])(?=[\w.-]*[^\W\d_])\w(?:[\w.-]*\w)?")


class CommonNames(dict[str, str]):
    """The common name of each gene that has one, by the identifier that the network uses."""

    def in_text(self, text: str) -> str:
        return self.get(text) or _WORD.sub(lambda word: self.get(word[0], word[0]), text) if self else text

    def within(self, part: Any) -> Any:
        """A copy of nested lists and mappings, with all their text changed."""
        if isinstance(part, str):
            return self.in_text(part)
        if isinstance(part, Mapping):
            return {self.within(key): self.within(value) for key, value in part.items()}
        is_numbers = isinstance(part, list) and part and isinstance(part[0], float)
        return list(map(self.within, part)) if isinstance(part, list | tuple) and not is_numbers else part

    def beside(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """With a column of names for each column of genes. Scripts can rely on the identifiers."""
        columns = [column for column in _GENE_COLUMNS if column in table and self]
        named = {one: {gene: self.in_text(str(gene)) for gene in table[one].unique()} for one in columns}
        return table.assign(**{f"{one}_name": table[one].map(names) for one, names in named.items()})

    def in_table(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """With the names in place of the identifiers."""
        if not self:
            return table
        table = table.drop(columns=[f"{column}_name" for column in _GENE_COLUMNS], errors="ignore")
        for column in table.select_dtypes(exclude=["number", "bool"]):
            table[column] = table[column].map({one: self.within(one) for one in table[column].unique()})
        return table.rename(columns=self.within)

    def in_figure(self, figure: "Figure") -> "Figure":
        from matplotlib.text import Text

        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)) if self else ():
            labels = [label.get_text() for label in axis.get_majorticklabels()]
            if (named := self.within(labels)) != labels:
                axis.set_ticks(axis.get_majorticklocs(), named)
        for text in figure.findobj(Text) if self else ():
            text.set_text(self.in_text(text.get_text()))
        return figure
