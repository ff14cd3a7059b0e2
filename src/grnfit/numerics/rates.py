"""Production at given levels, outside any integration."""

import numpy as np

from grnfit.numerics import Floats
from grnfit.numerics.compiler import kernel
from grnfit.numerics.kinetics import Nodes, production
from grnfit.numerics.quads import put
from grnfit.numerics.wiring import Wiring


@kernel
def productions(wiring: Wiring, values: Floats, levels: Floats) -> Floats:
    """Each gene's production with no stimulus."""
    made = np.zeros(levels.size)
    nodes = Nodes(np.zeros((made.size, 4)), np.zeros((wiring.regulator.size, 4)), np.zeros((values.size, 4)))
    for gene in range(made.size):
        put(nodes.level, levels[gene], gene)
    for gene in range(made.size):
        made[gene] = production(wiring, values, 0.0, nodes, gene)[0]
    return made
