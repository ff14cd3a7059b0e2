"""The constants of the code that a saved answer depends on."""

from grnfit.dynamics.estimation import prior
from grnfit.dynamics.estimation.control import SIGNIFICANT
from grnfit.dynamics.estimation.uncertainty import _PRIOR_WIDENING, CALL_CONFIDENCE
from grnfit.dynamics.model.scenario import _LIFETIMES_TO_SETTLE
from grnfit.dynamics.verdicts import UNINFORMED
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.numerics.trajectory_fit import SOFTNESS
from grnfit.writing.encoding import Json


def constants(pseudocount: float) -> Json:
    return {
        "pseudocount": pseudocount,
        "negligible_level": NEGLIGIBLE_LEVEL,
        "lifetimes_to_settle": _LIFETIMES_TO_SETTLE,
        "absolute_loss_softness": SOFTNESS,
        "call_confidence": CALL_CONFIDENCE,
        "significance": SIGNIFICANT,
        "uninformed_share": UNINFORMED,
        "prior": {
            "spread": dict(prior._SPREAD),
            "start_spread": prior._START_SPREAD,
            "activation_spread": prior._ACTIVATION_SPREAD,
            "intercept_spread": prior._INTERCEPT_SPREAD,
            "ceiling_spread": prior._CEILING_SPREAD,
            "ceiling_headroom": prior._HEADROOM,
            "widening": _PRIOR_WIDENING,
        },
    }
