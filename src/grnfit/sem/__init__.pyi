from .api import Discovery as Discovery
from .api import FactorAnalysis as FactorAnalysis
from .api import SemFit as SemFit
from .api import discover as discover
from .api import efa as efa
from .api import fit as fit
