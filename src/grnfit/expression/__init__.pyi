from .measurements import Condition as Condition
from .measurements import Expression as Expression
from .measurements import Replicates as Replicates
from .scales import Baseline as Baseline
from .scales import Scale as Scale
