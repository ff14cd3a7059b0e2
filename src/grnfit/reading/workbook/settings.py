"""What a workbook asks for beyond its study. These plain values are saved with the fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What the workbook asks of GRNmap's optimiser. None where it says nothing."""

    runs: int | None  # kk_max
    iterations: int | None  # MaxIter
    evaluations: int | None  # MaxFunEval
    objective_tolerance: float | None  # TolFun
    step_tolerance: float | None  # TolX


@dataclass(frozen=True)
class WorkbookSettings:
    name: str  # the file's name without its extension
    alpha: float | None  # None where the workbook sets none
    estimate: bool  # False asks for a simulation at the workbook's values
    l_curve: bool
    make_graphs: bool
    fix_production: bool
    fix_thresholds: bool
    limits: Limits
    species: str | None
    taxon_id: str | None
