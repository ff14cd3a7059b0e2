"""Against the answers of lavaan 0.6.14."""

import json

import numpy as np
import pandas as pd
import pytest

import grnfit

CASES = [
    (case, way) for case in ("gal", "feedback", "correlated_errors", "mimic") for way in ("normal", "wishart")
]


def key(row):
    return (row["op"], *(sorted if row["op"] == "~~" else tuple)((row["lhs"], row["rhs"])))


def keyed(table):
    return {key(row): row for row in table.to_dict("records")}


@pytest.mark.parametrize(("case", "likelihood"), [*CASES, ("fiml", "normal")])
def test_a_case_matches_lavaan(shared, case, likelihood):
    folder = shared / "sem" / case
    record = json.loads((folder / "expected.json").read_text())
    data = folder / "data.csv"
    given = {"data": data} if data.exists() else {"cov": folder / "cov.csv", "n": record["n"]}
    found, expected = grnfit.sem.fit(folder / "model.lav", **given, likelihood=likelihood), record[likelihood]

    for name, value in expected["fit"].items():
        total = name in ("logl", "unrestricted_logl", "aic", "bic")
        if value is None:
            assert np.isnan(found.facts[name])
        else:
            wanted = record["normal"]["fit"][name] if total else value
            assert found.facts[name] == pytest.approx(
                wanted, abs=1e-4 if total or "chisq" in name else 1e-5
            ), name
    ours = keyed(found.parameters)
    assert len(ours) == len(expected["parameters"])
    for row in expected["parameters"]:
        mine = ours[key(row)]
        unsigned = abs if {"F3", "F4"} & {row["lhs"], row["rhs"]} else float  # scaled by their disturbances
        assert unsigned(mine["est"]) == pytest.approx(unsigned(row["est"]), abs=1e-4)
        assert unsigned(mine["std_all"]) == pytest.approx(unsigned(row["std_all"]), abs=1e-4)
        assert mine["se"] == pytest.approx(row["se"], rel=1e-3)
    ours = keyed(found.modification_indices)
    for row in (row for name, rows in expected.items() if name.endswith("_indices") for row in rows):
        assert ours[key(row)]["mi"] == pytest.approx(row["mi"], rel=1e-3)
        if "epc" in row:
            assert abs(ours[key(row)]["epc"]) == pytest.approx(abs(row["epc"]), rel=1e-3)


def test_the_command_writes_the_contracts_files(shared, command, tmp_path):
    folder, out = shared / "sem" / "fiml", tmp_path / "out"
    ran = command("sem", "fit", "--model", folder / "model.lav", "--data", folder / "data.csv", "-o", out)
    assert ran.exit_code == 0
    table, record = pd.read_csv(out / "parameters.csv"), json.loads((out / "fit.json").read_text())
    assert list(table)[:6] == ["lhs", "op", "rhs", "est", "se", "std_all"]
    assert set(table.op) == {"=~", "~", "~~", "~1"}
    assert (record["format_version"], record["df"], record["gfi"], record["proper"]) == (1, 19, None, True)
    again = grnfit.sem.fit(out / "model.lav", folder / "data.csv")
    assert again.facts["chisq"] == pytest.approx(record["chisq"])
    with pytest.raises(grnfit.InputError, match="holds a structural equation model"):
        grnfit.load(out)
    refused = command("simulate", out, "-o", tmp_path / "curves.csv")
    assert refused.exit_code == 2
    assert "holds a structural equation model" in refused.stderr


def test_the_papers_model_fails_openly_on_real_data(shared):
    yeast = shared / "yeast"
    found = grnfit.sem.fit(
        shared / "sem/gal/model.lav", yeast / "gasch_gal_genes.tsv", names=yeast / "orf_names.tsv", starts=2
    )
    assert not found.facts["proper"]
    assert found.parameters.pvalue.isna().all()
    assert (found.parameters.problem != "").any()
