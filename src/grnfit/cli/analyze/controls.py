"""Analyses that set the network against others, and plan the next experiment."""

import typer

app = typer.Typer()
