from .api import LoopFindings as LoopFindings
from .api import fit as fit
from .api import scan as scan
from .api import test as test
