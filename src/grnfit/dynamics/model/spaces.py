"""What an array's axis runs over. Only `System` converts between these, or to the kernels' own numbering."""

from grnfit.arrays import Floats, Ints

GeneNumbers = Ints  # places in the network's genes
ByGene = Floats
Rows = Ints  # of the parameter table
Values = Floats  # one for each row
Unknowns = Ints  # the free rows, in the solver's order
ByUnknown = Floats
Point = Floats  # a value for each unknown, logged where the problem says so
