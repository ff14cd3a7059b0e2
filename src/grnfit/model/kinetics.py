"""What the layers above the kernels need to know of each kinetics."""

from dataclasses import dataclass

from grnfit.errors import InputError
from grnfit.numerics import kinetics as codes


@dataclass(frozen=True)
class Kinetics:
    code: int  # selects the production function in `numerics.kinetics`
    has_threshold: bool
    resting_share: float  # production over P in a gene at rest, with neutral parameters
    neutral_weight: float  # a start that favours no outcome, and from which the fit can move


KINETICS = {
    "sigmoid": Kinetics(codes.SIGMOID, has_threshold=True, resting_share=0.5, neutral_weight=0.0),
    "michaelis-menten": Kinetics(
        codes.MICHAELIS_MENTEN, has_threshold=False, resting_share=0.5, neutral_weight=1.0
    ),
}


def find_kinetics(name: str) -> Kinetics:
    if name not in KINETICS:
        raise InputError(f"Unknown kinetics {name}. Choose from: {', '.join(KINETICS)}.")
    return KINETICS[name]
