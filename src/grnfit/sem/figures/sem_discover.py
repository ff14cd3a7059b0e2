"""The path diagram of the network that a search found, without its error covariances."""

import pandas as pd
from matplotlib.figure import Figure

from grnfit.old.findings import Findings
from grnfit.sem.figures.paths import path_diagram


def draw(findings: Findings) -> Figure:
    paths, facts = findings.tables["paths"], findings.facts
    genes = [findings.tables["stages"]["regulator"].iloc[0], *findings.tables["targets"]["gene"]]
    rows = [
        (target, "~", source, *weights) if source in genes else (source, "=~", target, *weights)
        for source, target, *weights in paths[["source", "target", "weight", "standardised"]].to_numpy()
    ]
    rows += [(gene, "~~", gene, 1.0, 1.0) for gene in genes]  # so that a gene with no path is drawn too
    figure = path_diagram(pd.DataFrame(rows, columns=["lhs", "op", "rhs", "est", "std_all"]))
    measures = f"CFI {facts['network_cfi']:.2f}, RMSEA {facts['network_rmsea']:.3f}"
    title = f"{str(facts['network_fit']).capitalize()} fit: {measures}"
    figure.suptitle(title, y=1 - 0.08 / figure.get_figheight())
    return figure
