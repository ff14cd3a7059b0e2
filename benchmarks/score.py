"""The cost of `grnfit score` with CollecTRI: beside decoupler's ULM, and on a million cells in a file.

Run it as `python -m benchmarks.score`. It takes about five minutes, 10 GB of memory and 10 GB of disk.
"""

import json
import logging
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.common import DATA, run_module, write_table

PRIOR = DATA / "priors" / "collectri_human.tsv.gz"
CELLS, GENES, BLOCK, COPIES = 20_000, 20_000, 1_000, 50
PLANTED = "STAT1"
SCALES = {"log2": "logarithms", "counts": "counts"}


def simulate(folder):
    """Poisson counts, and the same as scanpy logs them. In some cells one regulator's targets double."""
    random, prior = np.random.default_rng(0), pd.read_csv(PRIOR, sep="\t")
    named = sorted({*prior.regulator, *prior.target})
    genes = pd.Index(random.permutation(named + [f"G{at}" for at in range(GENES - len(named))]))
    fold = 2.0 ** prior[prior.regulator == PLANTED].groupby("target").sign.mean().reindex(genes, fill_value=0)
    rates, active = random.lognormal(-3.3, 1.6, GENES), random.random(CELLS) < 0.3
    means = (
        rates * np.where(on, fold, 1) * random.lognormal(0, 0.3, on.shape)
        for on in active.reshape(-1, BLOCK, 1)
    )
    counts = sparse.vstack([sparse.csr_matrix(random.poisson(mean), dtype="float32") for mean in means])
    logs = sparse.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1))).log1p()
    obs = pd.DataFrame({"active": active}, map(str, range(CELLS)))
    for scale, values in {"counts": counts, "log2": logs}.items():
        anndata.AnnData(values, obs, pd.DataFrame(index=genes)).write_h5ad(f"{folder}/{scale}.h5ad")
    return {"genes": counts.nnz / CELLS}


def repeat(source, path):
    """A million cells: the same ones over and over, at 40% of their depth, so that the file is smaller."""
    import h5py
    import zarr

    data = anndata.read_h5ad(source)
    values = data.X
    values.data = np.random.default_rng(0).binomial(values.data.astype(int), 0.4).astype("float32")
    values.eliminate_zeros()
    empty = anndata.AnnData(obs=pd.DataFrame(index=map(str, range(CELLS * COPIES))), var=data.var)
    is_zarr = path.endswith(".zarr")
    (empty.write_zarr if is_zarr else empty.write_h5ad)(path)
    file = zarr.open_group(path, mode="r+", use_consolidated=False) if is_zarr else h5py.File(path, "r+")
    anndata.io.write_elem(file, "X", values, dataset_kwargs={"chunks": (2**20,)} if is_zarr else {})
    for _ in range(COPIES - 1):
        anndata.io.sparse_dataset(file["X"]).append(values)
    zarr.consolidate_metadata(path) if is_zarr else file.close()
    return {"genes": values.nnz / CELLS}


def call(method, data):
    """The CPU time of a call once its code is loaded, and how well it tells the planted cells."""
    method(data[:200].copy())
    began = time.process_time()
    scores = method(data)
    seconds, ranks, active = time.process_time() - began, scores[PLANTED].rank(), data.obs.active
    return {"seconds": seconds, "auroc": (ranks[active].mean() - (active.sum() + 1) / 2) / (~active).sum()}


def with_decoupler(source, output):
    """What the command does, as a script."""
    import decoupler

    def ulm(data):
        decoupler.mt.ulm(data, prior)
        return data.obsm["score_ulm"]

    prior = pd.read_csv(PRIOR, sep="\t").set_axis(["source", "target", "weight"], axis=1)
    found = call(ulm, data := anndata.read_h5ad(source))
    data.write_h5ad(output)
    return found


def with_grnfit(source, scale):
    import grnfit

    return call(lambda data: grnfit.score(PRIOR, data, scale=scale), anndata.read_h5ad(source))


def from_file(path, workers):
    import grnfit

    scores = grnfit.score(PRIOR, path, scale="counts", workers=int(workers))
    return {"megabytes": scores.memory_usage(index=False).sum() / 2**20}


def apart(step, *arguments):
    """Run a step in a process of its own, so that no peak of memory hides another."""
    run = run_module("benchmarks.score", step.__name__, *arguments)
    return run, json.loads(run.last_line)


def beside_decoupler(folder):
    for scale, words in SCALES.items():
        source, output = folder / f"{scale}.h5ad", folder / f"{scale} scored.h5ad"
        script, theirs = apart(with_decoupler, source, folder / "decoupler.h5ad")
        session, ours = apart(with_grnfit, source, scale)
        options = "--network", PRIOR, "--expression", source, "--scale", scale, "-o", output
        command = run_module("grnfit", "score", *options)
        print(f"AUROC on {words}: {ours['auroc']:.3f}, and {theirs['auroc']:.3f} for decoupler", flush=True)
        for door, run, seconds, peer in (
            ("in Python", session, ours["seconds"], theirs["seconds"]),
            ("from file to file", command, command.cpu_seconds, script.cpu_seconds),
        ):
            against = (
                f"decoupler takes {peer / seconds:.1f} times the CPU time, and {script.megabytes:,.0f} MB"
            )
            yield f"{CELLS:,} cells, {words}, {door}", seconds, run.megabytes, against


def at_scale(folder):
    for suffix, counts in {".h5ad": (1, 2), ".zarr": (2,)}.items():
        with tempfile.TemporaryDirectory() as large:
            print(apart(repeat, folder / "counts.h5ad", path := f"{large}/cells{suffix}")[1], flush=True)
            for workers in counts:
                run, result = apart(from_file, path, workers)
                work = f"{CELLS * COPIES:,} cells, counts, {suffix}, `workers={workers}`"
                beside = run.megabytes - result["megabytes"]
                yield (
                    work,
                    run.cpu_seconds,
                    run.megabytes,
                    f"{run.seconds:.0f} s on the clock; {beside:,.0f} MB beside the result",
                )


def main():
    with tempfile.TemporaryDirectory() as folder:
        print(apart(simulate, folder)[1], flush=True)
        rows = [*beside_decoupler(Path(folder)), *at_scale(Path(folder))]
    write_table("score", pd.DataFrame(rows, columns=["Work", "CPU seconds", "Peak MB", "Notes"]))


if __name__ == "__main__":
    if sys.argv[1:]:
        logging.getLogger("grnfit").setLevel(logging.ERROR)
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    else:
        main()
