"""What an array's axis runs over. `Problem` converts between values and a point, and `System` the rest."""

from grnfit.numerics import Floats, Ints

GeneNumbers = Ints  # places in the network's genes
ByGene = Floats
Rows = Ints  # of the parameter table
Values = Floats  # one for each row
Unknowns = Ints  # the free rows, in the solver's order
ByUnknown = Floats
Point = Floats  # a value for each unknown, logged where the problem says so
