"""Files under the names that the manual uses: the tutorial's study, and more simulated data."""

import shutil

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.example_files import example_files
from tests.docs.pages import ROOT, tables
from tests.reading.workbook import sample


def write_study(folder, random):
    network, expression, rates, mutants = tables(ROOT / "docs" / "tutorial.md")
    sample.save({"network": network, "expression": expression, "degradation": rates}, folder / "study.xlsx")
    texts = {
        "edges.csv": network,
        "sparse.csv": network[:-1],
        "dense.csv": [*network, ["HSF1", "RPH1"]],
        "wt.csv": expression,
        "strains.csv": mutants,
        "rates.csv": rates,
        "signs.csv": [["regulator", "target", "sign"], ["RAP1", "HSF1", "+"]],
    }
    for name, rows in texts.items():
        (folder / name).write_text("".join(",".join(row) + "\n" for row in rows))

    result = grnfit.fit(folder / "edges.csv", folder / "wt.csv", degradation=folder / "rates.csv")
    wild = pd.DataFrame(expression[1:], columns=expression[0]).set_index("gene").astype(float)
    curves = result.simulate("CIN5", times=[0, 10, 20, 40, 80]).query("knockout == 'CIN5' and gene != 'CIN5'")
    mutant = curves.pivot(index="gene", columns="time", values="value")
    mutant.iloc[:, 1:] += random.normal(0, 0.1, (3, 4))
    mutant.to_csv(folder / "dcin5.csv")
    strains = [folder / "wt.csv", folder / "dcin5.csv"]
    both = grnfit.fit(
        folder / "edges.csv", strains, degradation=folder / "rates.csv", deleted={"dcin5": "CIN5"}
    )
    both.save(folder / "result", report=False)
    (2**wild).to_csv(folder / "levels.csv")
    (500 * 2**wild).round().to_csv(folder / "counts.csv")
    (500 * 2**mutant).reindex(wild.index, fill_value=0).round().to_csv(folder / "dcin5-counts.csv")
    names = [f"{time} min rep{1 + n % 2}" for n, time in enumerate(wild.columns)]
    wild.set_axis(names, axis="columns").to_csv(folder / "stress.tsv", sep="\t")
    settled = result.simulate(each_knockout=True, steady_state=True).replace({"knockout": {"": "wt"}})
    states = 2 ** settled.pivot(index="knockout", columns="gene", values="value")
    states.rename_axis("deleted").to_csv(folder / "mutants.csv")
    for name in ("network.xlsx", "workbook.xlsx"):
        sample.save(sample.SHEETS, folder / name)


def write_loops(folder):
    files, names = example_files("feed-forward"), {"X": "GCN4", "Y": "LEU3", "Z": "ILV5"}
    genome = pd.read_csv(files["expression"], header=None, index_col=0).rename(index=names)
    genome.to_csv(folder / "genome.csv", header=False)
    pd.read_csv(files["network"]).replace(names).to_csv(folder / "loop-edges.csv", index=False)
    (folder / "names.tsv").write_text("systematic\tstandard\nYEL009C\tGCN4\nYLR451W\tLEU3\nYLR355C\tILV5\n")


def write_profiles(folder, random):
    targets, count = ["GAL1", "GAL2", "GAL7", "LAP3"], 4013
    regulator = random.normal(size=count)
    protein = 0.8 * regulator + random.normal(size=count)
    profiles = pd.DataFrame(protein[:, None] + random.normal(size=(count, 4)), columns=targets)
    profiles["GAL4"] = regulator
    profiles[:300].to_csv(folder / "profiles.csv", index=False)
    for name in ("cov.csv", "covariance.csv"):
        profiles.cov().to_csv(folder / name)
    pd.DataFrame({"regulator": "GAL4", "target": targets}).to_csv(folder / "targets.csv", index=False)
    (folder / "model.lav").write_text("Gal4p =~ GAL1 + GAL2 + GAL7\nGal4p ~ GAL4\n")


@pytest.fixture(scope="session")
def readers_files(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("manual"), np.random.default_rng(0)
    write_study(folder, random)
    write_loops(folder)
    write_profiles(folder, random)
    shutil.copy(ROOT / "docs" / "table4.csv", folder)
    return folder
