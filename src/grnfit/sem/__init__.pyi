from .api import discover as discover
from .api import efa as efa
from .api import fit as fit
from .result import Discovery as Discovery
from .result import FactorAnalysis as FactorAnalysis
from .result import SemFit as SemFit
