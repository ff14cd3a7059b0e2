"""The scales that `prep` takes: those of a fit, and one more."""

from grnfit.errors import InputError, listing
from grnfit.experiment.scales import LINEAR, Scale


def stated_scale(name: str | None) -> tuple[Scale | None, bool]:
    """The scale to read the values on, and whether they are fold changes, which need only a logarithm."""
    if name == "ratio":
        return LINEAR, True
    if name not in (None, *Scale.all()):
        raise InputError(f"Unknown scale '{name}'. Use --scale with one of: {listing(Scale.all())}, ratio.")
    return None if name is None else Scale.named(name), False
