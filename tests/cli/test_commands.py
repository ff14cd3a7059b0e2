import json
import shlex

import pandas as pd
import pytest


@pytest.fixture
def files(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("example", "-o", "in").exit_code == 0
    return [
        "--network",
        "in/network.csv",
        "--expression",
        "in/expression.csv",
        "--degradation",
        "in/degradation.csv",
    ]


def test_the_example_fits_and_simulates(command, tmp_path):
    fitted = command(
        "fit", "--example", "cold-shock", "--objective", "paper", "--alpha", 0.01, "-o", tmp_path
    )
    assert fitted.exit_code == 0
    assert "starts reached the best minimum" in (tmp_path / "diagnostics.txt").read_text()
    assert len(fitted.stdout.split()) <= 130
    assert "Schade" in fitted.stderr
    assert json.loads((tmp_path / "fit.json").read_text())["objective"] == pytest.approx(8.50861, abs=1e-4)
    for name, columns in {
        "edges": "regulator,target,weight,lower,upper,sign_confidence",
        "genes": "gene,production,degradation,threshold,rmse",
        "trajectories": "condition,gene,time,value",
    }.items():
        assert (tmp_path / f"{name}.csv").read_text().startswith(columns)
    assert (tmp_path / "report.html").read_bytes().startswith(b"<!DOCTYPE html>")

    assert (
        command(
            "simulate", tmp_path, "--each-knockout", "--steady-state", "-o", tmp_path / "ko.csv"
        ).exit_code
        == 0
    )
    assert len(pd.read_csv(tmp_path / "ko.csv")) == 22 * 21
    unknown = command("simulate", tmp_path, "--knockout", "RAP11")
    assert unknown.exit_code == 2
    assert "RAP11" in unknown.stderr
    twice = command("simulate", tmp_path, "--overexpress", "RAP1=2", "--overexpress", "RAP1=3")
    assert "two different levels" in twice.stderr


def test_endless_starts_are_refused(command, tmp_path):
    refused = command("fit", "--example", "cold-shock", "--starts", 10**11, "-o", tmp_path)
    assert "above the limit of 100,000" in refused.stderr


def test_the_command_that_example_prints_works(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    advice = shlex.split(command("example", "-o", "my study").stdout.splitlines()[-1])
    assert command(*advice[1:], "--starts", 1, "--no-report").exit_code == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("network", "RAP1,RPH1", "RAP1,NOSUCH9", "NOSUCH9"),
        ("expression", "0.4844", "0.48x", "0.48x"),
        ("degradation", "0.231", "-0.231", "-0.231"),
    ],
)
def test_a_mistake_exits_with_2_and_is_named(command, files, tmp_path, name, old, new, named):
    path = tmp_path / "in" / f"{name}.csv"
    path.write_text(path.read_text().replace(old, new))
    outcome = command("fit", *files, "-o", "out")
    assert outcome.exit_code == 2
    assert named in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_every_missing_file_is_named_at_once(command, tmp_path):
    outcome = command("fit", "--network", "absent.csv", "--expression", "gone.csv", "-o", tmp_path)
    assert outcome.exit_code == 2
    assert "absent.csv" in outcome.stderr
    assert "gone.csv" in outcome.stderr


@pytest.mark.parametrize(
    "option", ["--alpha=-1", "--alpha=big", "--objective=best", "--kinetics=fast", "--deleted=x"]
)
def test_a_bad_option_exits_with_2_and_is_named(command, files, option):
    outcome = command("fit", *files, option, "-o", "out")
    assert outcome.exit_code == 2
    assert option.split("=")[1] in outcome.stderr


def test_an_output_path_through_a_file_is_refused(command, files):
    outcome = command("fit", *files, "-o", "in/network.csv/out")
    assert outcome.exit_code == 2
    assert "Cannot write" in outcome.stderr
