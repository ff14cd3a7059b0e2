"""The eight types of feed-forward loop (Mangan and Alon 2003), and the two gates at Z."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from numpy.typing import NDArray

from grnfit.errors import Faults, InputError
from grnfit.options import Variant

Share = TypeVar("Share", bound=NDArray[Any])
ASSOCIATIONS = (
    "A type's signs are associations, not yet activation or repression: a regulator's activity can fall "
    "while its mRNA rises."
)

_FILLER = re.compile(r"[\s_.\-\u2010-\u2014]|type|ffl")
_SPELLING = re.compile(r"(?P<family>c|i|coherent|incoherent)(?P<number>[1-4])?")


@dataclass(frozen=True)
class LoopType:
    """A loop's pattern of signs: 1 if an edge's target moves with the regulator's mRNA, and -1 if against."""

    name: str
    xy: int
    xz: int
    yz: int

    @property
    def description(self) -> str:
        way = {1: "with", -1: "against"}
        return f"Y moves {way[self.xy]} X's mRNA, and Z {way[self.xz]} X's and {way[self.yz]} Y's"


TYPES = (
    LoopType("C1", xy=1, xz=1, yz=1),
    LoopType("C2", xy=-1, xz=-1, yz=1),
    LoopType("C3", xy=1, xz=-1, yz=-1),
    LoopType("C4", xy=-1, xz=1, yz=-1),
    LoopType("I1", xy=1, xz=1, yz=-1),
    LoopType("I2", xy=-1, xz=-1, yz=-1),
    LoopType("I3", xy=1, xz=-1, yz=1),
    LoopType("I4", xy=-1, xz=1, yz=1),
)


def parse_types(given: str | Iterable[str] | None) -> tuple[LoopType, ...]:
    """The types named, in the order of `TYPES`; all of them if none is.

    A name is such as C1, i1-FFL, 'coherent type 2', 'incoherent' or 'all'. Commas separate names.
    """
    parts = [given] if isinstance(given, str) else given or ()
    names = [name.strip() for part in parts for name in re.split("[,;]", str(part))]
    meant = {name: _meant(name) for name in names if name}
    if unknown := [name for name, types in meant.items() if not types]:
        advice = "Use C1 to C4, I1 to I4, coherent, incoherent or all, with commas between several."
        raise InputError(*(f"Unknown loop type '{name}'. {advice}" for name in unknown))
    return tuple(kind for kind in TYPES if not meant or any(kind in types for types in meant.values()))


def _meant(name: str) -> tuple[LoopType, ...]:
    bare = _FILLER.sub("", name.casefold())
    if bare == "all":
        return TYPES
    if not (match := _SPELLING.fullmatch(bare)):
        return ()
    start = match["family"][0].upper() + (match["number"] or "")
    return tuple(kind for kind in TYPES if kind.name.startswith(start))


class Gate(Variant, noun="gate"):
    """The logic gate that combines the Hill functions of X and Y at Z."""

    kinetics: str
    power: int  # a weight at Z is its K to the power of the exponent, the sign and this

    @classmethod
    def named(cls, name: object) -> Self:
        if (bare := str(name).strip().casefold()) not in cls.all():
            raise InputError(f"Unknown gate '{name}'. Use --gate and, or --gate or.")
        return super().named(bare)

    def combine(self, x: Share, y: Share) -> Share:
        raise NotImplementedError


class AndGate(Gate, name="and"):
    """The gate that needs both regulators: f(X) f(Y)."""

    kinetics, power = "hill", 1

    def combine(self, x: Share, y: Share) -> Share:
        return cast(Share, x * y)


class OrGate(Gate, name="or"):
    """The gate that needs either regulator: 1 - (1 - f(X)) (1 - f(Y))."""

    kinetics, power = "hill-or", -1

    def combine(self, x: Share, y: Share) -> Share:
        return cast(Share, x + (1 - x) * y)


AND = Gate.named("and")


@dataclass(frozen=True)
class LoopFamily:
    """The family of models that a loop may try: its types, with one gate and one Hill exponent."""

    types: tuple[LoopType, ...] = TYPES
    gate: Gate = AND
    exponent: float = 2.0

    @classmethod
    def parse(cls, types: str | Iterable[str] | None = None, gate: str = "and", exponent: float = 2) -> Self:
        faults = Faults()
        with faults.collecting():
            kinds = parse_types(types)
        with faults.collecting():
            logic = Gate.named(gate)
        if not 0 < exponent < math.inf:
            faults.add(f"The Hill exponent must be a number above 0, such as 2, not {exponent:g}.")
        faults.raise_if_any()
        return cls(kinds, logic, float(exponent))

    @property
    def facts(self) -> dict[str, str | float]:
        return {"types": ", ".join(t.name for t in self.types), "gate": self.gate, "exponent": self.exponent}

    def allowed(self, xy: int, xz: int, yz: int) -> Self:
        """With only the types that have these signs, where 0 is unknown. There may be none."""
        return replace(self, types=tuple(t for t in self.types if min(t.xy * xy, t.xz * xz, t.yz * yz) >= 0))

    @cached_property
    def signs_at_z(self) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted({(t.xz, t.yz) for t in self.types}))

    @property
    def signs_at_y(self) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted({(t.xy,) for t in self.types}))
