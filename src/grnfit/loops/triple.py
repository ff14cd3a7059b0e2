"""Reading an experiment for the sake of three of its genes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grnfit.errors import InputError, suggestion
from grnfit.expression import Expression
from grnfit.expression.negatives import require_levels
from grnfit.expression.normalisation import log_transform
from grnfit.network import Network
from grnfit.reading.experiment import Experiment, read_experiment
from grnfit.reading.expression import Sources


def read_triple(
    genes: str | Sequence[str], expression: "Sources | Expression", pseudocount: float | None, **reading: Any
) -> Experiment:
    """Its network's genes are X, Y and Z, as the user spelt them."""
    typed = [genes] if isinstance(genes, str) else list(map(str, genes))
    if len(typed) != 3:  # with three, a comma is part of a name, as in ARG5,6
        typed = " ".join(typed).replace(",", " ").split()
    refusal = InputError(
        "Name three different genes, X Y Z, where X regulates Y and both regulate Z. "
        f"Given: {' '.join(typed) or 'none'}."
    )
    if len(typed) != 3 or len(set(typed)) != 3:
        raise refusal
    x, y, z = (name.strip() for name in typed)
    experiment = read_experiment(Network.from_edges([(x, y), (x, z), (y, z)]), expression, **reading)
    if len(experiment.network.genes) != 3:
        raise refusal
    data = experiment.expression
    if absent := [gene for gene in experiment.network.genes if gene not in data.genes]:
        other = " If it has another name there, give --names."
        raise InputError(
            *(f"Gene {g} is not in the expression data.{suggestion(g, data.genes) or other}" for g in absent)
        )
    require_levels(data, "Correct them, or change --scale.")
    return (
        experiment
        if pseudocount is None
        else replace(experiment, expression=log_transform(data, pseudocount))
    )
