"""What the layers above the kernels need to know of each kinetics."""

from dataclasses import dataclass

from grnfit.errors import InputError
from grnfit.numerics import kinetics as codes


@dataclass(frozen=True)
class Kinetics:
    code: int  # selects the production function in `numerics.kinetics`
    has_threshold: bool
    resting_share: float  # production over P in a gene at rest, with neutral parameters
    kinked: bool  # a weight's sign picks the formula, so production is not smooth where it is zero
    additive: bool = False  # a weight is a rate, in the data's own units, and levels may be negative


USUAL_EXPONENT, LARGEST_EXPONENT = 2.0, 20.0  # of Hill kinetics
KINETICS = {
    "sigmoid": Kinetics(codes.SIGMOID, has_threshold=True, resting_share=0.5, kinked=False),
    "michaelis-menten": Kinetics(codes.MICHAELIS_MENTEN, has_threshold=False, resting_share=0.5, kinked=True),
    "hill": Kinetics(codes.HILL_AND, has_threshold=False, resting_share=0.5, kinked=True),
    "hill-or": Kinetics(codes.HILL_OR, has_threshold=False, resting_share=0.5, kinked=True),
    "linear": Kinetics(codes.LINEAR, has_threshold=False, resting_share=1.0, kinked=False, additive=True),
}


def find_kinetics(name: str) -> Kinetics:
    if name not in KINETICS:
        raise InputError(f"Unknown kinetics {name}. Choose from: {', '.join(KINETICS)}.")
    return KINETICS[name]
