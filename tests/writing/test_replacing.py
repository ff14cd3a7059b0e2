"""--overwrite replaces only an earlier result of the same kind, and nothing is ever lost."""

import os
import stat
from pathlib import Path

import pandas as pd
import pytest

import grnfit
from grnfit.writing.folders import new_file, new_folder
from grnfit.writing.manifest import MANIFEST, read_manifest


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def result(cold_shock):
    return grnfit.fit(**cold_shock, forward=True)


def contents(folder="."):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def as_in_version_0_1(folder):
    names = read_manifest(Path(folder, MANIFEST)).checksums
    Path(folder, MANIFEST).write_text("".join(f"{name}\n" for name in names))


def write(text, names=("a.csv", "b.csv", "c.csv")):
    with new_folder(Path("out"), "prep", overwrite=True) as staging:
        for name in names:
            (staging / name).write_text(text)


def write_file(text, kind="simulation"):
    with new_file(Path("a.csv"), kind, overwrite=True) as staging:
        staging.write_text(text)


def hold_open(monkeypatch, path):
    """As on Windows, where an open file can be neither moved nor replaced."""
    replace = Path.replace

    def guarded(source, target):
        if Path(path).absolute() in (source.absolute(), target.absolute()):
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", guarded)


@pytest.mark.parametrize("old", [False, True])
def test_an_edited_example_is_kept(command, old):
    command("example", "-o", "study")
    if old:
        as_in_version_0_1("study")
    assert command("example", "-o", "study", "--overwrite").exit_code == 0
    if old:
        as_in_version_0_1("study")
    Path("study/degradation.csv").write_text("mine")
    before = contents()
    refused = command("example", "gal", "-o", "study", "--overwrite")
    assert refused.exit_code == 2 and "edited: degradation.csv." in refused.stderr
    assert contents() == before


@pytest.mark.parametrize("old", [False, True])
def test_only_a_fit_replaces_a_fit(command, result, cold_shock, old):
    result.save("fit", report=False)
    if old:
        as_in_version_0_1("fit")
    before = contents()
    refused = command("prep", "--network", cold_shock["network"], "-o", "fit", "--overwrite")
    assert refused.exit_code == 2 and "holds a fit" in refused.stderr
    refused = command("simulate", "fit", "-o", "fit/edges.csv", "--overwrite")
    assert refused.exit_code == 2 and "part of a fit" in refused.stderr
    assert contents() == before
    result.save("fit", overwrite=True, report=False)


def test_an_edit_in_a_folder_of_version_0_1_is_told_by_its_date():
    write("old")
    as_in_version_0_1("out")
    os.utime("out/b.csv", (later := Path("out", MANIFEST).stat().st_mtime + 60, later))
    with pytest.raises(grnfit.InputError, match=r"edited: b\.csv\."):
        write("new")


def test_a_report_keeps_the_list_true(command, result):
    result.save("fit", report=False)
    Path("fit/genes.csv").write_text("mine")
    assert command("report", "fit").exit_code == command("report", "fit").exit_code == 0
    with pytest.raises(grnfit.InputError, match=r"edited: genes\.csv\."):
        result.save("fit", overwrite=True)
    Path("fit/report.html").write_text("mine")
    assert "edited: report.html" in command("report", "fit").stderr
    assert Path("fit/report.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("fit --network no.csv --expression no.csv", "edges.csv"),
        ("activity --network no.csv --expression no.csv", "core.csv"),
        ("prep --expression no.csv", "expression.csv"),
        ("prep --expression no.csv", "any_change.csv"),
        ("loops fit X Y Z --expression no.csv", "contour.csv"),
        ("loops scan --network no.csv --expression no.csv", "shuffled.csv"),
        ("sem discover --network no.csv --expression no.csv", "alternatives.csv"),
        ("levels no.csv", "measures.csv"),
        ("loops fit X Y Z --expression no.csv", "data.csv"),
        ("loops test X Y Z --expression no.csv", "tests.csv"),
        ("loops scan --network no.csv --expression no.csv", "loops.csv"),
        ("sem fit --model no.lav --data no.csv", "model.lav"),
        ("sem discover --network no.csv --expression no.csv", "targets.csv"),
        ("sem efa --data no.csv", "loadings.csv"),
    ],
)
def test_a_clash_is_refused_before_the_input_is_even_read(command, line, name):
    command("example", "-o", "study")
    assert "holds an example" in command(*line.split(), "-o", "study", "--overwrite").stderr
    Path(name).write_text("mine")
    assert f"did not write: {name}" in command(*line.split(), "-o", ".", "--overwrite").stderr
    assert "replace the input" in command(*line.replace("no.csv", name).split(), "-o", ".").stderr


def test_both_results_survive_a_file_that_is_held_open(monkeypatch):
    write("old")
    before = contents("out")
    hold_open(monkeypatch, "out/b.csv")
    for kept in ("out-new", "out-new-2"):
        with pytest.raises(grnfit.InputError, match=rf"b\.csv.*open in another program.*is in .*{kept}\.$"):
            write(kept)
        assert contents("out") == before
        assert [path.read_text() for path in Path(kept).glob("*.csv")] == [kept] * 3
    assert not list(Path().rglob(".grnfit*"))


def test_both_files_survive_if_one_is_held_open(monkeypatch):
    write_file("old")
    before = contents()
    hold_open(monkeypatch, "a.csv")
    with pytest.raises(grnfit.InputError, match=r"a-new\.csv"):
        write_file("new")
    assert contents() == before | {Path("a-new.csv"): b"new"}


@pytest.mark.parametrize(
    "line",
    [
        "simulate fit -o out.csv",
        "export fit -o out.sif",
        "export fit -o out.graphml",
        "export --example cold-shock -o out.xlsx",
        "check --example cold-shock --write-samples out.csv",
    ],
)
def test_a_single_file_is_replaced_only_as_grnfit_left_it(command, result, line):
    result.save("fit", report=False)
    path, again = Path(line.split()[-1]), [*line.split(), "--overwrite"]

    def refusal():
        before, done = contents(), command(*again)
        assert done.exit_code == 2 and contents() == before
        return done.stderr

    path.write_text("mine")
    assert "no record that grnfit wrote it" in refusal()
    path.write_text("")
    assert command(*again).exit_code == command(*again).exit_code == 0
    assert "Add --overwrite" in command(*line.split()).stderr
    path.write_bytes(path.read_bytes() + b"mine")
    assert "has been edited" in refusal()
    path.unlink()
    assert command(*line.split()).exit_code == command(*again).exit_code == 0


def test_a_single_file_of_another_kind_is_kept():
    write_file("old", kind="sample sheet")
    with pytest.raises(grnfit.InputError, match="another kind"):
        write_file("new")
    assert Path("a.csv").read_text() == "old"


def test_an_edit_made_during_the_work_is_kept():
    write_file("old")
    with pytest.raises(grnfit.InputError, match="edited"), new_file(Path("a.csv"), "simulation", True) as new:
        new.write_text("new")
        Path("a.csv").write_text("mine")
    assert (Path("a.csv").read_text(), Path("a-new.csv").read_text()) == ("mine", "new")


def test_a_result_is_never_inside_a_private_folder(tmp_path):
    """On Windows it would inherit that folder's permissions, and keep them when moved."""
    Path("usual").mkdir()
    with new_folder(tmp_path / "out", "prep") as staging:
        around = [place for place in (staging, *staging.parents) if tmp_path in place.parents]
        assert {stat.S_IMODE(place.stat().st_mode) for place in around} == {
            stat.S_IMODE(Path("usual").stat().st_mode)
        }


@pytest.mark.parametrize("line", ["simulate fit", "levels edges.csv", "check --example cold-shock"])
def test_overwrite_with_nothing_to_write_is_refused(command, line):
    done = command(*line.split(), "--overwrite")
    assert done.exit_code == 2 and "--overwrite needs" in done.stderr


def test_a_report_names_an_edited_table_that_it_cannot_use(command, result):
    command("activity", "--example", "stress", "--no-report", "-o", "found")
    pd.read_csv("found/regulators.csv").drop(columns="q_value").to_csv("found/regulators.csv", index=False)
    done = command("report", "found")
    assert done.exit_code == 2 and "cannot use regulators.csv" in done.stderr

    result.save("fit", report=False)
    command("analyze", "starts", "fit", "--starts", 2)
    Path("fit/analyses/starts/runs.csv").write_text("mine\n1\n")
    done = command("report", "fit")
    assert done.exit_code == 0 and "starts is left out. grnfit cannot use runs.csv" in done.stderr
