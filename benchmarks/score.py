"""The time and memory of `grnfit.score` on simulated single cells, beside decoupler's ULM.

Run it as `python -m benchmarks.score`.
"""

import logging
import time
import tracemalloc
from functools import partial

import anndata
import decoupler
import numpy as np
import pandas as pd
from scipy import sparse

import grnfit

CELLS, GENES, REGULATORS, EDGES, BLOCK = 20_000, 15_000, 700, 40_000, 1_000


def simulate(random):
    """Poisson counts as scanpy would log them, the network, and the cells in which TF0 doubles its effect."""
    genes = np.array([f"G{at}" for at in range(GENES)])
    by, at = np.divmod(random.choice(REGULATORS * GENES, EDGES, replace=False), GENES)
    signs = random.choice([1, -1], EDGES, p=[0.85, 0.15])
    network = pd.DataFrame({"source": [f"TF{one}" for one in by], "target": genes[at], "weight": signs})
    rates, active = random.lognormal(-3.3, 1.6, GENES), random.random(CELLS) < 0.3
    fold = 2.0 ** np.bincount(at, signs * (by == 0), GENES)
    blocks = []
    for on in active.reshape(-1, BLOCK, 1):
        counts = random.poisson(rates * np.where(on, fold, 1) * random.lognormal(0, 0.3, on.shape))
        blocks.append(sparse.csr_matrix(1e4 * counts / counts.sum(axis=1, keepdims=True), dtype="float32"))
    data = anndata.AnnData(sparse.vstack(blocks).log1p(), var=pd.DataFrame(index=genes))
    return network, data, active


def ulm(network, data):
    decoupler.mt.ulm(data, network)
    return data.obsm["score_ulm"]


def main():
    logging.getLogger("grnfit").setLevel(logging.ERROR)
    network, data, active = simulate(np.random.default_rng(0))
    print(f"{CELLS:,} cells x {GENES:,} genes, {data.X.nnz / CELLS / GENES:.1%} filled")
    seconds = []
    for name, method in {"grnfit": partial(grnfit.score, scale="log2"), "decoupler": ulm}.items():
        method(network, data[:500].copy())  # imports and compilation
        began = time.perf_counter()
        ranks = method(network, data)["TF0"].rank()
        seconds.append(time.perf_counter() - began)
        tracemalloc.start()
        method(network, data)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        auroc = (ranks[active].mean() - (active.sum() + 1) / 2) / (~active).sum()
        print(f"{name}: {seconds[-1]:.1f} s, {peak:,.0f} MB at the peak, AUROC {auroc:.3f}", flush=True)
    print(f"grnfit takes {seconds[0] / seconds[1]:.2f} of decoupler's time.")


if __name__ == "__main__":
    main()
