"""What a user may say about a parameter."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["weight", "threshold", "production", "degradation", "initial", "stimulus", "baseline"]


@dataclass(frozen=True)
class Parameter:
    """A change to the defaults of one parameter, or of every parameter that it matches.

    A name left as None matches all, so `Parameter("production", fixed=True)` holds every production rate.
    For a weight, `gene` is the target. A field left as None keeps its default. Later settings win.
    """

    kind: Kind
    gene: str | None = None
    regulator: str | None = None
    condition: str | None = None
    value: float | None = None  # the start, or the value at which it is held
    fixed: bool | None = None
    lower: float | None = None
    upper: float | None = None
    prior_mean: float | None = None

    @property
    def label(self) -> str:
        source = f"{self.regulator} -> " if self.regulator else ""
        where = f" in {self.condition}" if self.condition else ""
        return f"{self.kind} {source}{self.gene or 'any gene'}{where}"
