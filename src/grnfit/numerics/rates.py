"""Production at given levels, outside any integration."""

import numpy as np

from grnfit.arrays import Floats
from grnfit.numerics.compiler import kernel, plain_int
from grnfit.numerics.kinetics import Nodes, production
from grnfit.numerics.wiring import Wiring


@kernel
def productions(wiring: Wiring, values: Floats, levels: Floats) -> Floats:
    """Each gene's production with no stimulus. `levels` is a column, with a row for each gene."""
    nodes = Nodes(levels, np.zeros((wiring.regulator.size, 1)), np.zeros((values.size, 1)))
    made = np.zeros(len(levels))
    for gene in range(made.size):
        made[gene] = production(wiring, values, 0.0, nodes, gene, plain_int(0))
    return made
