"""The options of `grnfit activity`."""

from grnfit.reading.options import GenomeInputs
from grnfit.tasks.options import Running, Seed

EXAMPLE = "stress"


class ActivityOptions(GenomeInputs, Running, total=False):
    """The options of `activity`."""

    seed: Seed
