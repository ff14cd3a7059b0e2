"""`grnfit.sem`: structural equation models, with unmeasured proteins between measured genes."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, notices
from grnfit.expression.outliers import grubbs
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.options import only, takes
from grnfit.reading.experiment import files_among, provenance
from grnfit.reading.networks import read_network
from grnfit.reading.tables import Source
from grnfit.sem import report
from grnfit.sem.discovery import report as search_report
from grnfit.sem.discovery.candidates import ModelSpace
from grnfit.sem.discovery.search import Procedure, Resampling, search
from grnfit.sem.factors import RULES, chance_eigenvalues, counts_by_rule, eigenvalues, principal_axes
from grnfit.sem.fiml import FIMLFit
from grnfit.sem.fitting import fit_model, modification_table, written_model
from grnfit.sem.moments import Likelihood, Moments, ProfileMatrix
from grnfit.sem.options import DiscoveryOptions, FactorOptions, SemFitOptions, SemOptions
from grnfit.sem.reading.data import MOST_GENES, all_genes, read_chain, read_data, read_experiments
from grnfit.sem.reading.models import model_path, read_model
from grnfit.sem.result import Discovery, FactorAnalysis, SemFit
from grnfit.sem.solution import MLFit
from grnfit.sem.writing import lavaan_syntax
from grnfit.tasks import running
from grnfit.tasks.options import Running

MOST_STARTS, MOST_RESAMPLES, FEWEST_GENES = 1000, 10_000, 3


@takes(SemFitOptions)
def fit(model: str | PathLike[str], data: "Source | None" = None, **options: Unpack[SemFitOptions]) -> SemFit:
    """Fit a model in lavaan's syntax (a file, or the text itself) by maximum likelihood.

    Give either `data`, with the genes in rows or in columns, or `cov` (with divisor N - 1) and its `n`.
    `likelihood` is "normal" (chi-square is N F, as in lavaan) or "wishart" (N - 1, as in AMOS).
    Unless `starts` is given, up to 10 are tried if the first fit is improper or rejected.
    """
    faults, starts, seed = Faults(), options["starts"], options["seed"] or 0
    source = _source("--data", data, options, faults)
    with faults.collecting():
        likelihood = Likelihood.named(options["likelihood"])
    if starts and starts > MOST_STARTS:
        faults.add(f"--starts must be a whole number from 1 to {MOST_STARTS:,}, not {starts}.")
    with faults.collecting():
        parsed = read_model(model)
        if not parsed.npar:
            _refuse(faults, options, ["starts", "seed"], "the model has no free parameter", "Free one")
    if starts == 1:
        _refuse(faults, options, ["seed"], "the first start is not random", "Ask for more --starts")
    faults.raise_if_any()
    if data is None and parsed.intercepts:
        raise InputError(
            "A covariance matrix has no means. Delete the model's intercepts (~ 1), or give --data."
        )
    sample = read_data(source, parsed.observed, options["n"], options["names"], wishart=likelihood.wishart)
    if isinstance(sample, ProfileMatrix) and (gaps := sample.gaps.missing.sum()):
        if likelihood.wishart:
            raise InputError(f"--likelihood wishart needs complete data, and {gaps:,} values are missing.")
        notices.warning(
            f"{gaps:,} of {sample.values.size:,} values are missing. Every profile counts with the values "
            "that it has (full-information likelihood)."
        )

    with running(workers=1):
        found = fit_model(parsed, sample, starts, seed, likelihood.wishart)
        best = found.best
        tables = {"parameters": best.table(), "modification_indices": modification_table(best)}
    files = files_among(model_path(model), source, options["names"])
    effort = {"iterations": best.iterations, "starts": found.starts, "starts_at_best": found.starts_at_best}
    facts = _fit_facts(best, str(likelihood)) | effort | provenance(files, seed)
    summary = f"{report.on_fit(found, tables['modification_indices'])}\n{report.ASSOCIATIONS}"
    return SemFit("Structural equation model", summary, tables, facts, files, syntax=lavaan_syntax(parsed))


@takes(DiscoveryOptions)
def discover(
    network: "Network | Source", expression: "Source | None" = None, **options: Unpack[DiscoveryOptions]
) -> Discovery:
    """Find the proteins and complexes between the regulators of a chain and their targets.

    `procedure` is "bic", or "paper" for the stepwise search and the thresholds of Aburatani 2011.
    `outliers` takes "grubbs", the paper's test.
    """
    faults, outliers, resamples = Faults(), options["outliers"], options["bootstrap"]
    names, experiments, seed = options["names"], options["experiments"], options["seed"] or 0
    source = _source("--expression", expression, options, faults)
    grouped, checked = options["held_out"] or experiments is not None, options["held_out"] or resamples
    with faults.collecting():
        procedure = Procedure.named(options["procedure"])
    if outliers not in (None, "grubbs"):
        faults.add(f"--outliers takes grubbs, not {outliers}.")
    if resamples > MOST_RESAMPLES:
        faults.add(f"--bootstrap must be a whole number from 0 to {MOST_RESAMPLES:,}, not {resamples}.")
    if options["cov"] is not None and (outliers or grouped):
        faults.add("--outliers, --held-out and --experiments need profiles: give --expression, not --cov.")
    elif experiments is not None and not checked:
        faults.add("--experiments is used by --held-out and --bootstrap. Add one of them, or leave it out.")
    if not resamples:
        _refuse(faults, options, ["seed"], "the search is not random", "Add --bootstrap")
    if not checked:
        parallel = ["executor", "scheduler"] + ["workers"] * (options["workers"] != 1)
        _refuse(faults, options, parallel, "one search runs on one thread", "Add --bootstrap or --held-out")
    if isinstance(network, Network):  # `read_network` refuses a `column` that it does not use
        _refuse(faults, options, ["orientation"], "the network has been read", "Give it to read_network")
    with faults.collecting():
        graph = read_network(network, orientation=options["orientation"], column=options["column"])
    faults.raise_if_any()

    chain, data = read_chain(graph, source, options["n"], names, options["regulator"], options["stages"])
    space, extra, groups = ModelSpace(chain), {}, None
    if isinstance(data, ProfileMatrix):
        if outliers:
            data, extra["outliers"] = _without_outliers(data)
        if grouped:
            groups = read_experiments(experiments, data.samples)
        if not data.complete:
            notices.warning(
                f"{data.gaps.missing.sum():,} of {data.values.size:,} values are missing. "
                "The search uses covariances estimated by EM, and the final fit full-information likelihood."
            )

    with running(**only(Running, options)) as runner:
        found = search(space, _chain_moments(data), procedure, runner)
        lines, model = search_report.summary(found, procedure), written_model(found.final)
        final = fit_model(model, data, starts=1).best
        if not final.proper:
            lines.append(f"The final fit is improper, and so has no p-values. {final.diagnosis}")
        facts = _fit_facts(final, "normal") | {"procedure": str(procedure), **search_report.facts(found)}
        extra["modification_indices"] = modification_table(found.final)
        again = Resampling(space, data, procedure, groups)
        if resamples:
            table, share = again.bootstrap(found, resamples, seed, runner)
            extra["bootstrap"], facts["complex_frequency"] = table, share
            lines.append(search_report.on_bootstrap(table, share, by_experiment=grouped))
        if options["held_out"]:
            extra["held_out"] = again.held_out(runner)
            lines.append(search_report.on_held_out(extra["held_out"]))

    files = files_among(network, source, names, experiments)
    tables = {"parameters": final.table(), **search_report.tables(found), **extra}
    title, facts = "Unmeasured factors of a serial regulation", facts | provenance(files, seed)
    return Discovery(title, "\n".join(lines), tables, facts, files, syntax=lavaan_syntax(model))


@takes(FactorOptions)
def efa(data: "Source | None" = None, **options: Unpack[FactorOptions]) -> FactorAnalysis:
    """Principal-axis factors of these genes (by default all), rotated by varimax with Kaiser's normalisation.

    `factors` is their number, or the rule that chooses it: "parallel" analysis, or "eigenvalue" (above 1).
    """
    faults, factors, seed = Faults(), str(options["factors"]), options["seed"] or 0
    source = _source("--data", data, options, faults)
    if factors not in RULES and not (factors.isdecimal() and int(factors) > 0):
        faults.add(f"--factors is parallel, eigenvalue or a whole number above 0, not {factors}.")
    if not options["genes"]:
        _refuse(faults, options, ["names"], "the table's own labels are the genes", "Name each with --gene")
    faults.raise_if_any()
    moments = _factor_moments(source, options)
    size = len(moments.genes)
    with running(workers=1):
        seen, chance = eigenvalues(moments.correlations), chance_eigenvalues(size, moments.n, seed)
        rules = counts_by_rule(seen, chance)
        count = rules[factors] if factors in rules else int(factors)
        if count >= size:
            raise InputError(f"--factors must be fewer than the {size} genes, and is {count}.")
        found = principal_axes(moments.correlations, count)

    def table(loadings: Floats) -> pd.DataFrame:
        return pd.DataFrame({"gene": moments.genes} | {f"F{at + 1}": loadings[:, at] for at in range(count)})

    tables = {
        "loadings": table(found.loadings).assign(communality=found.communalities),
        "unrotated": table(found.unrotated),
        "eigenvalues": pd.DataFrame({"factor": np.arange(size) + 1, "eigenvalue": seen, "chance": chance}),
    }
    files = files_among(source, options["names"])
    facts: Any = {"n": moments.n, "factors": count, **rules, "converged": found.converged}
    facts |= provenance(files, seed)
    summary = report.on_factors(moments, found, rules)
    return FactorAnalysis("Exploratory factor analysis", summary, tables, facts, files)


def _source(flag: str, profiles: "Source | None", options: SemOptions, faults: Faults) -> Source:
    """The profiles, which `flag` takes, or else the covariance matrix."""
    if (profiles is None) == (options["cov"] is None):
        faults.add(f"Give either {flag}, or --cov with --n.")
    elif profiles is None and options["n"] is None:
        faults.add("--cov needs --n, the number of profiles behind the matrix.")
    elif profiles is not None and options["n"] is not None:
        faults.add(f"--n goes with --cov. The profiles of {flag} are counted.")
    return options["cov"] if profiles is None else profiles


def _refuse(faults: Faults, options: Mapping[str, object], idle: list[str], why: str, remedy: str) -> None:
    """Add a fault for each of the `idle` options that was given."""
    for name in idle:
        if options[name] is not None:
            flag = name if name == "executor" else f"--{name}"
            faults.add(f"{flag} has no effect here: {why}. {remedy}, or leave it out.")


def _fit_facts(estimate: MLFit, likelihood: str) -> Any:
    return {
        **estimate.indices,
        "n": estimate.moments.n,
        "converged": estimate.converged,
        "proper": estimate.proper,
        "problems": estimate.diagnosis,
        "estimator": "FIML" if isinstance(estimate, FIMLFit) else "ML",
        "likelihood": likelihood,
    }


def _factor_moments(source: Source, options: FactorOptions) -> Moments:
    chosen = list(dict.fromkeys(options["genes"] or all_genes(source, square=options["n"] is not None)))
    if not FEWEST_GENES <= len(chosen) <= MOST_GENES:
        raise InputError(
            f"Factor analysis takes from {FEWEST_GENES} to {MOST_GENES} genes, not {len(chosen):,}. "
            "Name each with --gene."
        )
    data = read_data(source, chosen, options["n"], options["names"])
    if isinstance(data, Moments):
        return data
    if not data.complete:
        notices.warning("Some values are missing, so the correlations were estimated by EM.")
    return data.moments()


def _chain_moments(data: ProfileMatrix | Moments) -> Moments:
    if isinstance(data, Moments):
        return data
    try:
        return data.moments()
    except InputError as error:
        count, genes = data.values.shape
        if count >= 3 * genes:
            raise
        raise InputError(
            *error.faults,
            f"{count:,} profiles are few for the chain's {genes} genes. List fewer targets, or choose a "
            "smaller chain with --regulator and --stages.",
        ) from None


def _without_outliers(data: ProfileMatrix) -> tuple[ProfileMatrix, pd.DataFrame]:
    found = grubbs(data.values.T)
    removed = pd.DataFrame(
        {
            "gene": np.array(data.genes)[found.rows],
            "sample": np.array(data.samples)[found.columns],
            "value": data.values[found.columns, found.rows],
            "z": found.z,
            "p": found.p,
        }
    )
    notices.warning(
        f"Grubbs' test removed {len(removed):,} values (outliers.csv). "
        "Look through them: the test cannot tell a strong, real response from an error."
    )
    cleaned = ProfileMatrix(data.genes, data.samples, found.cleaned.T)
    return cleaned.take(np.flatnonzero(~cleaned.gaps.missing.all(axis=1))), removed
