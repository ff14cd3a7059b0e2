from .api import fit as fit
from .api import scan as scan
from .api import test as test
from .result import LoopFindings as LoopFindings
