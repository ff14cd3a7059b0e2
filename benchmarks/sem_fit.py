"""Structural equation models on one thread: 15 genes beside semopy, 150 genes, and 12,000 raw profiles."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA, median_time
from grnfit.sem.fitting import fit_model
from grnfit.sem.reading.data import read_covariance
from grnfit.sem.reading.models import read_model
from grnfit.tasks import running

GAL, GAL_N = DATA / "sem" / "gal", 4013


def beside_semopy():
    """Both go from the model's text and a covariance in memory to the estimates."""
    import semopy

    text, cov = (GAL / "model.lav").read_text(), pd.read_csv(GAL / "cov.csv", index_col=0)
    moments = read_covariance(cov, list(cov), GAL_N)
    # semopy takes NA* for a label, so it gets the same 37 parameters with each latent scaled by a loading.
    their_text = text.replace("NA*", "").replace("~~ 1*", "~~ ")

    def theirs():
        model = semopy.Model(their_text)
        return GAL_N * model.fit(cov=cov, n_samples=GAL_N).fun, model

    def theirs_whole():
        model = theirs()[1]
        return model.inspect(std_est=True), semopy.calc_stats(model)

    ours, chisq = median_time(lambda: fit_model(read_model(text), moments).best.chisq, 50)
    peer, (their_chisq, _) = median_time(theirs, 10)
    yield "15 genes, the fit", ours, f"{chisq:.2f}", f"{peer / ours:.1f} times (chi-square {their_chisq:.2f})"
    ours, peer = (
        median_time(lambda: grnfit.sem.fit(text, cov=cov, n=GAL_N), 20)[0],
        median_time(theirs_whole, 5)[0],
    )
    yield "15 genes, with errors and indices", ours, f"{chisq:.2f}", f"{peer / ours:.1f} times"


def cascade(latents, targets, n):
    """The model and simulated profiles of a chain of proteins, each with its own targets."""
    random, protein = np.random.default_rng(0), np.zeros(n)
    lines, columns = [f"P{at} ~ P{at - 1}" for at in range(1, latents)], {}
    for at in range(latents):
        protein = 0.5 * protein + random.normal(size=n)
        genes = [f"g{at}_{target}" for target in range(targets)]
        columns |= {gene: random.uniform(0.4, 1) * protein + random.normal(size=n) for gene in genes}
        lines.append(f"P{at} =~ {' + '.join(genes)}")
    return "\n".join(lines), pd.DataFrame(columns)


def timed(what, work):
    seconds, found = median_time(work, 3)
    return what, seconds, "{chisq:,.0f} on {df:,} df".format(**found.facts), ""


def table():
    logging.disable(logging.WARNING)
    with running(workers=1), tempfile.TemporaryDirectory() as folder:
        rows = list(beside_semopy())
        model, profiles = cascade(15, 10, 4000)
        cov = profiles.cov()
        rows.append(timed("150 genes", lambda: grnfit.sem.fit(model, cov=cov, n=4000)))
        model, profiles = cascade(3, 5, 12_000)
        path = Path(folder) / "profiles.csv"
        for share in (0, 0.05, 0.3):
            profiles.mask(np.random.default_rng(1).random(profiles.shape) < share).to_csv(path, index=False)
            what = f"15 genes, a file of 12,000 profiles, {share:.0%} missing"
            rows.append(timed(what, lambda: grnfit.sem.fit(model, path)))
    return pd.DataFrame(rows, columns=["Model", "Seconds", "Chi-square", "semopy takes"])


if __name__ == "__main__":
    print(table().to_string(index=False))
