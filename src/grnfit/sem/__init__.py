"""Structural equation models: unmeasured proteins between measured genes."""

from importlib import import_module
from typing import Any

# Users call these as `grnfit.sem.NAME`. They read and write files, and so live in `api.sem`.
# A module of this package with one of these names would hide it.
__all__ = ["Discovery", "FactorAnalysis", "SemFit", "discover", "efa", "fit"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'grnfit.sem' has no attribute '{name}'")
    return getattr(import_module("grnfit.api.sem"), name)


def __dir__() -> list[str]:
    return __all__
