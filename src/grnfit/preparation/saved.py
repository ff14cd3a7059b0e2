"""Expression data as a table that grnfit's readers take back unchanged."""

import numpy as np
import pandas as pd

from grnfit.experiment import Expression
from grnfit.experiment.profiles import profiles, sample_table


def long_table(expression: Expression) -> pd.DataFrame:
    """A row for each gene and sample, missing values included."""
    samples = sample_table(expression)
    conditions = {condition.name: condition for condition in expression.conditions}
    time = expression.time_label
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
