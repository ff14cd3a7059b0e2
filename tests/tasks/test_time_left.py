from types import SimpleNamespace

import pytest
from pandas.testing import assert_frame_equal

import grnfit
from grnfit.tasks.progress import ProgressDisplay, bar


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("grnfit.tasks.progress.monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def said():
    return []


@pytest.fixture
def display(clock, said):
    return ProgressDisplay(lambda _: None, said.append)


def test_the_pace_gives_the_time_left_whatever_the_first_task_took(display, clock, said):
    for clock.now, done in [(0, 0), (100, 1), (110, 2), (120, 3)]:
        display("Searching", done, 32)
    assert said == ["Searching will take roughly 5 minutes."]
    clock.now = 370
    assert display.time_left == "about 40 seconds left in this step"


def test_a_short_run_says_nothing(display, clock, said):
    display.expect(20)
    for done in range(21):
        clock.now = done
        display("Searching", done, 20)
        assert not display.time_left
    assert not said


def test_an_estimate_counts_down_and_admits_to_being_wrong(display, clock, said):
    display.expect(600)
    assert said == ["This will take roughly 10 minutes."]
    clock.now = 420
    assert display.time_left == "about 3 minutes left"
    clock.now = 601
    assert display.time_left == "longer than expected"


def test_the_bar_shows_it(clock, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with bar() as display:
        display.expect(7200)
        display("Searching", 0, 1)
    shown = capsys.readouterr().err
    assert "This will take roughly 2 hours." in shown
    assert "about 2 hours left" in shown


def test_a_long_fit_says_so_first_and_finds_the_same(command, cold_shock, tmp_path, monkeypatch):
    monkeypatch.setattr("grnfit.tasks.progress.LONG_SECONDS", 0)
    monkeypatch.setattr("grnfit.terminal.console._SECONDS_BETWEEN_LINES", 0)
    done = command(
        "fit",
        "--example",
        "cold-shock",
        "--starts",
        2,
        "--no-intervals",
        "--no-report",
        "-o",
        tmp_path / "out",
    )
    assert done.stderr.index("This will take roughly") < done.stderr.index("Searching")
    unwatched = grnfit.fit(**cold_shock, starts=2, uncertainty=False)
    assert_frame_equal(grnfit.load(tmp_path / "out").parameters, unwatched.parameters, check_exact=True)
