"""Options that the `sem` commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

INPUT = "Input"
EXAMPLE, EXAMPLE_PROFILES = "gal", 4013

Profiles = Annotated[
    Path | None, Option(help="Profiles, with the genes in rows or in columns.", rich_help_panel=INPUT)
]
Covariance = Annotated[
    Path | None, Option(help="A labelled covariance matrix, in place of profiles.", rich_help_panel=INPUT)
]
Count = Annotated[
    int | None, Option("--n", help="The number of profiles behind --cov.", rich_help_panel=INPUT)
]
