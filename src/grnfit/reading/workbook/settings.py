"""A workbook's settings beyond its study. These plain values are saved with the fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The stopping limits that a workbook sets for GRNmap's optimiser. None where it sets none."""

    runs: int | None = None  # kk_max
    iterations: int | None = None  # MaxIter
    evaluations: int | None = None  # MaxFunEval
    objective_tolerance: float | None = None  # TolFun
    step_tolerance: float | None = None  # TolX


@dataclass(frozen=True)
class WorkbookSettings:
    """The settings of a workbook's optimization_parameters sheet."""

    name: str  # the file's name without its extension
    alpha: float | None = None  # None where the workbook sets none
    estimate: bool = True  # False asks for a simulation at the workbook's values
    l_curve: bool = False
    make_graphs: bool = True
    fix_production: bool = False
    fix_thresholds: bool = False
    limits: Limits = Limits()
    species: str | None = None
    taxon_id: str | None = None
