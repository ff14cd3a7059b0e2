"""Recognition of the simulated examples' data, wherever they were copied or saved."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.numerics import Floats


def is_simulated(genes: Sequence[str], values: Floats) -> bool:
    """Whether each measured row of `values` holds most of its gene's numbers in a simulated example."""
    rows = [(gene, row) for gene, row in zip(genes, values, strict=True) if np.isfinite(row).any()]
    return bool(rows) and any(
        all(gene in table.index and _holds(row, table.loc[gene].to_numpy()) for gene, row in rows)
        for table in _simulated_tables()
    )


def _holds(row: Floats, known: Floats) -> bool:
    return bool(np.isclose(np.unique(known)[:, None], row).any(axis=1).mean() > 0.8)


@cache
def _simulated_tables() -> list[pd.DataFrame]:
    """The examples whose credit begins by saying that they are simulated."""
    return [
        pd.read_csv(path, index_col=0)
        for path in sorted((Path(__file__).parents[1] / "examples").glob("*/*.csv"))
        if path.stem in ("expression", "cov")
        and path.with_name("README.txt").read_text(encoding="utf-8").startswith("Simulated")
    ]
