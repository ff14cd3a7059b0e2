"""Our objective beside GRNmap's, for every valid workbook, with default settings."""

import logging
import time

import pandas as pd

import grnfit
from benchmarks.common import DATA

FOLDER = DATA / "grnmap"


def stored_twin(name, outputs):
    """The output workbook that GRNmap made from this one, or the workbook itself if it is an output."""
    stem = name.removesuffix(".xlsx")
    twins = (name, f"{stem}_output.xlsx", f"{stem.removesuffix('_input')}_estimation_output.xlsx")
    return next((twin for twin in twins if twin in outputs), None)


def main():
    logging.getLogger("grnfit").setLevel(logging.ERROR)
    index = pd.read_csv(FOLDER / "index.tsv", sep="\t", index_col="file")
    reported = index["grnmap_objective"].dropna()
    print("| Workbook | GRNmap reports | GRNmap's estimates on the same data | grnfit | Seconds |")
    print("|---|---|---|---|---|")
    for name in index.index[index["kind"] != "deliberately faulty"]:
        began = time.perf_counter()
        ours = grnfit.fit(FOLDER / name, uncertainty=False)
        seconds = time.perf_counter() - began
        theirs = " | "
        if twin := stored_twin(name, reported):
            theirs = f"{reported[twin]:.6g} | {grnfit.fit(FOLDER / twin, forward=True).objective:.6g}"
        remark = " (forward run)" if not ours.starts else "" if ours.converged else " (not converged)"
        print(f"| {name} | {theirs} | {ours.objective:.6g}{remark} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
