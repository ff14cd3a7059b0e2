"""When a mutant lost its gene."""

from typing import TYPE_CHECKING

from grnfit.errors import InputError, listing
from grnfit.options import Variant

if TYPE_CHECKING:
    from grnfit.expression import Condition, Expression


class Deletion(Variant, noun="deletion"):
    """The moment at which a mutant lost its gene."""

    settled: bool  # it was grown without the gene; otherwise it is the wild type until time 0

    def precedes(self, series: "Condition") -> bool:
        """Whether the strain differed from the wild type before its time 0."""
        return self.settled and bool(series.deleted or not all(one.sudden for one in series.forced))

    def can_compare(self, data: "Expression", series: "Condition") -> bool:
        """Ratios to a settled mutant's own time 0 have lost its difference from the wild type."""
        return bool(series.perturbed) and not (data.against_own_start(series) and self.precedes(series))

    def check_forced(self, data: "Expression") -> None:
        hidden = [
            f"{one} in {series.name}"
            for series in data.conditions
            for one in series.forced
            if self.settled and not one.sudden and data.against_own_start(series)
        ]
        if hidden:
            raise InputError(
                f"Ratios to a strain's own time 0 hide a change that was made before: {listing(hidden)}. "
                "Give levels, or ratios with --baseline wild-type. If it began at time 0, give "
                "--deletion sudden."
            )


class Settled(Deletion, name="settled"):
    """A deletion made generations before time 0, so that the strain starts at its own steady state."""

    settled = True


class Sudden(Deletion, name="sudden"):
    """A deletion made at time 0, so that the strain starts at the wild type's levels."""

    settled = False
