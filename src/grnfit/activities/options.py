"""The options of `grnfit activity` and `grnfit score`."""

from pathlib import Path
from typing import Annotated

from grnfit.options import Option
from grnfit.reading.options import INPUT, GenomeInputs, MatrixInputs, Table
from grnfit.tasks.options import RUNNING, Running

EXAMPLE = "stress"


class ScoreOptions(MatrixInputs, Running, total=False):
    """The options of `score`."""


class ActivityOptions(GenomeInputs, Running, total=False):
    """The options of `activity`."""

    statistics: Annotated[
        Table,
        Option(
            "A table of DESeq2, limma, edgeR or scanpy, in place of --expression. Once per contrast.",
            panel=INPUT,
            typed=list[Path],
        ),
    ]
    seed: Annotated[int, Option("Changes nothing, since no step is random.", 0, panel=RUNNING, least=0)]
