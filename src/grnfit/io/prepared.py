"""The tables of `prep`. grnfit's readers take the expression data and the network back unchanged."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.expression import Expression
from grnfit.expression.profiles import profiles, sample_table
from grnfit.io.formulas import protect
from grnfit.network import Network

_BLOCK_ROWS = 50_000  # so few rows at a time are Python objects
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def long_table(expression: Expression) -> pd.DataFrame:
    """A row for each gene and sample, missing values included."""
    samples = sample_table(expression)
    conditions = {condition.name: condition for condition in expression.conditions}
    time = f"time ({expression.time_unit})" if expression.time_unit else "time"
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


def edge_table(network: Network) -> pd.DataFrame:
    """An edge list. It has no place for a gene without edges."""
    return pd.DataFrame(network.edges, columns=["regulator", "target"])


def write_large_csv(table: pd.DataFrame, path: Path) -> None:
    """Like `write_csv`, for millions of rows, over which pandas takes most of a run's time.

    Measurements and times keep every digit, and other numbers ten.
    """
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_text_cell, table.columns)) + "\n")
        for start in range(0, len(table), _BLOCK_ROWS):
            columns = (_cells(column) for _, column in table.iloc[start : start + _BLOCK_ROWS].items())
            file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _cells(column: pd.Series) -> list[str]:
    """Each distinct value is spelled once. A missing one has the code -1, which picks the empty cell."""
    codes, distinct = pd.factorize(column)
    number = repr if column.name in ("value", "time") else "{:.10g}".format
    spelled = map(number if pd.api.types.is_numeric_dtype(column) else _text_cell, distinct.tolist())
    return np.array([*spelled, ""], dtype=object)[codes].tolist()


def _text_cell(text: str) -> str:
    text = protect(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
