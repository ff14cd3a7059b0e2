from pathlib import Path

import openpyxl
import pytest

import grnfit

FILES = {
    "net.csv": "regulator,target\nA,B\nB,C\n",
    "wt.csv": "gene,0,15 min,30 min\nA,0,1,2\nB,0,-1,-2\nC,0,0.5,\n",
    "rates.csv": "gene,half_life\nC,10\nA,20\nB,\n",
}


@pytest.fixture
def check(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(options, **changed):
        for name, text in (FILES | {f"{stem}.csv": text for stem, text in changed.items()}).items():
            Path(name).write_text(text)
        return command("check", *options.split())

    return check


def test_sound_input_is_described(check):
    done = check("--network net.csv --expression wt.csv --degradation rates.csv")
    assert done.exit_code == 0
    expected = (
        "A regulates B",
        "wt: 3 samples at 0, 15, 30 minutes; 1 of 9 values missing",
        "0 to estimate, 3 held",
    )
    assert all(part in done.stdout for part in expected)
    assert "given the median" in done.stderr


@pytest.mark.parametrize("options", ["--network net.csv", "--expression wt.csv", "--example cold-shock"])
def test_one_input_is_enough(check, options):
    assert "No faults" in check(options).stdout


def test_every_fault_comes_in_one_pass(check):
    done = check(
        "--network net.csv --expression wt.csv --degradation rates.csv --parameters settings.csv",
        wt="gene,0,1O,30\nA,0,1,2*\nB,0,1,1\n,,,\nB,0,1,2\n",
        rates="gene,half_life\nA,-1\n",
        settings="kind,gene\nproduction,Z\n",
    )
    assert done.exit_code == 2
    expected = ("'1O' is not a time", "'2*'", "B already has a row", "above zero", "names Z")
    assert all(part in done.stderr for part in expected)


def test_the_model_judges_the_parameters(check):
    settings = "kind,gene,regulator,value\nweight,A,C,1\n"
    done = check("--network net.csv --expression wt.csv --parameters settings.csv", settings=settings)
    assert done.exit_code == 2
    assert "The model has no parameter" in done.stderr


def test_an_option_that_would_do_nothing_is_refused(check):
    assert "Add --network" in check("--expression wt.csv --degradation rates.csv").stderr
    assert "Add --expression" in check("--network net.csv --scale counts").stderr


def test_the_advised_command_writes_a_sheet_that_works(check):
    mixed = "gene,wt_15min,ko_15min\nA,1,-1\n"
    advised = check("--expression wt.csv", wt=mixed).stderr.split("`")[1].removeprefix("grnfit check")
    assert check(advised, wt=mixed).exit_code == 0
    assert (
        "ko: 1 samples at 15 minutes" in check("--expression wt.csv --samples samples.csv", wt=mixed).stdout
    )
    assert "--overwrite" in check(advised).stderr
    assert "leave out: --scale" in check("--expression wt.csv --write-samples s.csv --scale log2").stderr
    assert "replace the input" in check("--expression wt.csv --write-samples wt.csv --overwrite").stderr


def test_workbooks(command, db5, tmp_path):
    assert "CIN5 deleted" in command("check", db5).stdout
    book = openpyxl.load_workbook(db5)
    book["wt_log2_expression"]["C3"], book["dcin5_log2_expression"]["B1"] = "0.5x", "l5"
    book.save(tmp_path / "faulty.xlsx")
    done = command("check", tmp_path / "faulty.xlsx")
    assert done.exit_code == 2
    assert all(part in done.stderr for part in ("cell C3", "cell B1"))


def test_a_name_like_a_formula_survives_our_own_files(check, command):
    net, wt = (FILES[name].replace("A", "=1+1") for name in ("net.csv", "wt.csv"))
    check("--network net.csv", net=net, wt=wt)
    command(
        *[
            "fit",
            "--network",
            "net.csv",
            "--expression",
            "wt.csv",
            "--starts",
            "1",
            "--no-report",
            "-o",
            "out",
        ]
    )
    for name in ("edges", "trajectories"):
        assert Path(f"out/{name}.csv").read_text().count("=1+1") == Path(f"out/{name}.csv").read_text().count(
            "'=1+1"
        )
    again = grnfit.check("out/edges.csv", "out/trajectories.csv")
    assert again.network.edges == (("=1+1", "B"), ("B", "C"))
    assert grnfit.read_expression("out/trajectories.csv").genes == ("=1+1", "B", "C")


def test_many_times_are_given_as_a_range(check):
    rows = "".join(f"{gene},0{',1' * 9}\n" for gene in "ABC")
    done = check("--expression wt.csv", wt=f"gene,{','.join(f'{time} min' for time in range(10))}\n{rows}")
    assert "wt: 10 samples at 10 times, 0 to 9 minutes" in done.stdout
