"""When a mutant lost its gene."""

from typing import TYPE_CHECKING

from grnfit.errors import InputError, listing
from grnfit.options import Variant

if TYPE_CHECKING:
    from grnfit.experiment import Expression


class Deletion(Variant, noun="deletion"):
    settled: bool  # it was grown without the gene; otherwise it is the wild type until time 0

    def check_forced(self, data: "Expression") -> None:
        hidden = [
            f"{one} in {series.name}"
            for series in data.conditions
            for one in series.forced
            if self.settled and not one.sudden and data.scale.relative and series.baseline == "own"
        ]
        if hidden:
            raise InputError(
                f"Ratios to a strain's own time 0 hide a change that was made before: {listing(hidden)}. "
                "Give levels, or ratios with --baseline wild-type. If it began at time 0, give "
                "--deletion sudden."
            )


class Settled(Deletion, name="settled"):
    settled = True


class Sudden(Deletion, name="sudden"):
    settled = False


SETTLED = Deletion.named("settled")
