"""Files under the names that the manual uses: a small simulated study, and more simulated data."""

import shutil

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.terminal.commands import example_files
from tests.docs.pages import ROOT
from tests.reading.workbook import sample

NETWORK = """
regulator,target
RAP1,HSF1
HSF1,CIN5
RAP1,RPH1
CIN5,RPH1
"""
EXPRESSION = """
gene,0,10,10,20,20,40,40,80,80
RAP1,0,1.04,1.13,1.42,1.26,1.40,1.47,1.59,1.36
HSF1,0,0.31,0.37,0.88,0.90,1.41,1.48,1.52,1.67
CIN5,0,-0.08,-0.03,-0.35,-0.43,-1.19,-1.14,-2.15,-2.27
RPH1,0,-0.08,-0.01,-0.18,-0.17,-0.70,-0.65,-1.36,-1.29
"""
RATES = """
gene,half_life
RAP1,10
HSF1,8
CIN5,12
RPH1,15
"""


def write_study(folder, random):
    network, expression, rates = (
        [line.split(",") for line in text.split()] for text in (NETWORK, EXPRESSION, RATES)
    )
    texts = {
        "edges.csv": network,
        "sparse.csv": network[:-1],
        "dense.csv": [*network, ["HSF1", "RPH1"]],
        "wt.csv": expression,
        "rates.csv": rates,
        "signs.csv": [["regulator", "target", "sign"], ["RAP1", "HSF1", "+"]],
    }
    for name, rows in texts.items():
        (folder / name).write_text("".join(",".join(row) + "\n" for row in rows))

    result = grnfit.fit(
        folder / "edges.csv", folder / "wt.csv", degradation=folder / "rates.csv", trust_mrna=True
    )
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
    for name in ("table4.csv", "dtf2.csv"):
        shutil.copy(ROOT / "docs" / name, folder)
    return folder
