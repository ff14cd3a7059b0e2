"""Production at given levels, outside any integration."""

import numpy as np

from grnfit.numerics import Floats
from grnfit.numerics.compiler import kernel
from grnfit.numerics.kinetics import new_nodes, production
from grnfit.numerics.quads import put
from grnfit.numerics.wiring import Wiring


@kernel
def productions(wiring: Wiring, values: Floats, levels: Floats) -> Floats:
    """Each gene's production with no stimulus."""
    made, nodes = np.zeros(levels.size), new_nodes(wiring)
    for gene in range(made.size):
        put(nodes.level, levels[gene], gene)
    for gene in range(made.size):
        made[gene] = production(wiring, values, 0.0, nodes, gene)[0]
    return made
