"""The constants of 0.1.0."""

from grnfit.writing.encoding import Json

PSEUDOCOUNT, NEGLIGIBLE_LEVEL = 5.0, 1e-10


def constants() -> Json:
    return {
        "pseudocount": PSEUDOCOUNT,
        "negligible_level": NEGLIGIBLE_LEVEL,
        "lifetimes_to_settle": 1e5,
        "absolute_loss_softness": 1e-3,
        "call_confidence": 0.975,
        "significance": 0.05,
        "uninformed_share": 0.1,
        "prior": {
            "spread": {
                "weight": 1.0,
                "threshold": 1.5,
                "production": 1.0,
                "degradation": 1.0,
                "initial": 1.0,
                "stimulus": 1.5,
            },
            "start_spread": 2.0,
            "activation_spread": 2.5,
            "intercept_spread": 10.0,
            "ceiling_spread": 0.3,
            "ceiling_headroom": 1.1,
            "widening": 1.3,
        },
    }
