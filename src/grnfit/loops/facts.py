"""The headline numbers and settings of each kind of finding, as `analysis.json` holds them."""

from typing import NotRequired, TypedDict


class LoopFacts(TypedDict):
    """The settings and provenance that every result holds."""

    seed: int
    version: str
    inputs: str
    gate: str
    exponent: float
    scale: str


class LoopGenes(TypedDict):
    """The names of a loop's genes."""

    x: str
    y: str
    z: str


_Smoothing = TypedDict("_Smoothing", {"lambda": float})  # a keyword, which a class cannot declare


class LoopFitFacts(LoopFacts, LoopGenes, _Smoothing):
    """The headline numbers of one loop's fit."""

    type: str
    settings: str  # "paper" or "standard"
    converged: str  # "yes" or "no"
    solved_fits: str  # likewise
    sse: float
    H: float
    error_limit: float
    noise: float
    values: int
    knots: int
    starts: int
    time_unit: str


class TestOutcomes(TypedDict, total=False):
    """The outcomes of one loop's tests. A test that could not be made leaves none."""

    p_support: float
    p_xy: float
    p_xz: float
    p_yz: float
    type: str
    error: float
    null_pairs: int
    pool_genes: int
    p_lack_of_fit: float
    lack_of_fit_observed: float
    lack_of_fit_type: str
    noise: float
    noise_from: str
    p_paper_bootstrap: float
    paper_bootstrap_observed: float
    paper_bootstrap_type: str


class TestFacts(LoopFacts, LoopGenes, TestOutcomes):
    """The headline numbers of one loop's tests."""

    types: str


class ScanFacts(LoopFacts):
    """The headline numbers of a network's scan."""

    loops: int
    tested: int
    narrowed: NotRequired[int]  # loops that known signs left fewer types; not in a scan saved by 0.1.0
    discoveries: int
    fdr: float
    null_pairs: int
    smallest_p: float
    smallest_q: float
    share_supported: float
    shuffles: int
    shuffled_share_supported: float
    shuffled_discoveries: float
    null_check: str
    types: str
    complete: float
    courses: str
    pool_genes: int
    pseudocount: NotRequired[float]
