"""The names of a result's files, and the formats of its figures. Nothing here loads Matplotlib."""

from grnfit.errors import InputError

ARCHIVE = "fit.json"
DATA = "data.zip"  # the measurements, where a fit can follow
RECORD = "analysis.json"
REPORT = "report.html"


def check_format(figures: str | None) -> str | None:
    """The suffix of the figures that were asked for."""
    suffix = None if figures is None else str(figures).lower().lstrip(".")
    if suffix not in (None, "svg", "pdf", "png"):
        raise InputError(f"--figures is svg, pdf or png, not {figures}.")
    return suffix
