from . import loops as loops
from . import sem as sem
from .activities.api import activity as activity
from .activities.result import Activities as Activities
from .activities.scoring import score as score
from .dynamics import analyze as analyze
from .dynamics.api import fit as fit
from .dynamics.checking import check as check
from .dynamics.checking import write_samples as write_samples
from .dynamics.export.api import export as export
from .dynamics.levels import levels as levels
from .dynamics.result import Result as Result
from .errors import FitError as FitError
from .errors import InputError as InputError
from .expression import Condition as Condition
from .expression import Expression as Expression
from .expression.parameters import Parameter as Parameter
from .loading import load as load
from .loading import write_report as write_report
from .network import Network as Network
from .preparation.api import prep as prep
from .reading.expression import read_expression as read_expression
from .reading.networks import read_network as read_network
from .reading.rates import read_degradation as read_degradation

__version__: str
