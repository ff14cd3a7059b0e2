"""Analyses that check the fit itself."""

import typer

app = typer.Typer()
