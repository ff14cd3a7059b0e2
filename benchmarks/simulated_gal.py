"""The GAL model of Aburatani 2011, Table 2. Run this file to write the package's example again."""

from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.network import Network

PROFILES = 4013
TARGETS = {
    "MIG1": ["FPS1", "GAL1", "GAL3", "GAL4", "HAP4", "HXT2", "SUC2", "ENA1", "FBP1", "PDC1"],
    "GAL4": ["GAL1", "GAL2", "GAL7", "GAL80", "LAP3"],
    "GAL80": ["GAL1", "GAL7"],
}
NETWORK = Network.from_edges((source, target) for source in TARGETS for target in TARGETS[source])
WEIGHTS = {
    "MIG1": {"F1": 0.075},
    "GAL4": {"F3": 0.285, "F4": 0.376},
    "GAL80": {"F4": 0.259},
    "F1": {
        "ENA1": 1,
        "FPS1": 0.721,
        "HAP4": 1.991,
        "HXT2": 3.223,
        "PDC1": -0.445,
        "SUC2": 1.513,
        "F2": -2.248,
    },
    "F2": {"SUC2": 1, "FBP1": 0.3, "GAL3": 0.229, "GAL4": 0.083, "GAL1": 0.059},
    "F3": {"GAL80": 0.209, "GAL7": -0.637},
    "F4": {"GAL1": 0.313, "GAL7": 0.581, "GAL2": 0.148, "LAP3": -0.133},
}
PATHS = {(source, target): weight for source, row in WEIGHTS.items() for target, weight in row.items()}
NO_COMPLEX = {path: weight for path, weight in PATHS.items() if path != ("GAL80", "F4")}
ERROR_SDS = {
    **{
        "ENA1": 1.085,
        "FPS1": 0.696,
        "HAP4": 1.083,
        "HXT2": 1.344,
        "SUC2": 0.805,
        "PDC1": 1.306,
        "FBP1": 1.336,
    },
    **{
        "GAL3": 0.962,
        "GAL4": 0.949,
        "GAL1": 0.826,
        "GAL7": 0.733,
        "GAL80": 0.685,
        "LAP3": 1.021,
        "GAL2": 1.126,
    },
}
# The table does not print these. They follow from its standardised weights.
VARIANCES = {"MIG1": 0.845, "F1": 0.0351, "F2": 0.722, "F3": 1.0, "F4": 1.0}


def population(paths=PATHS):
    """The covariance of the genes that the model implies."""
    variances = pd.Series({gene: sd**2 for gene, sd in ERROR_SDS.items()} | VARIANCES)
    direct = pd.DataFrame(0.0, variances.index, variances.index)
    for (source, target), weight in paths.items():
        direct.loc[target, source] = weight
    total = np.linalg.inv(np.eye(len(direct)) - direct)
    implied = pd.DataFrame(total * variances.to_numpy() @ total.T, direct.index, direct.index)
    return implied.loc[list(NETWORK.genes), list(NETWORK.genes)]


def sample(seed, paths=PATHS, count=PROFILES):
    """Simulated profiles, a row each."""
    covariance = population(paths)
    noise = np.random.default_rng(seed).standard_normal((count, len(covariance)))
    return pd.DataFrame(noise @ np.linalg.cholesky(covariance).T, columns=covariance.columns)


if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "src" / "grnfit" / "examples" / "gal"
    population().rename_axis("gene").to_csv(folder / "cov.csv", float_format="%.6f")
    pd.DataFrame(NETWORK.edges, columns=["regulator", "target"]).to_csv(folder / "network.csv", index=False)
