import builtins
import sys

import pytest

from grnfit.tasks import running


@pytest.fixture
def shown(capsys, monkeypatch):
    def run(terminals=(), **options):
        monkeypatch.setenv("TERM", "xterm")
        for name in terminals:
            monkeypatch.setattr(getattr(sys, name), "isatty", lambda: True)
        with running(1, **options) as runner:
            runner.map("Sizing", abs, range(3))
        return "".join(capsys.readouterr())

    return run


def test_a_terminal_gets_a_bar_unless_progress_is_given(shown):
    assert "Sizing" in shown(["stdout", "stderr"])
    assert shown(["stdout", "stderr"], progress=lambda *_: None) == ""


def test_a_notebook_gets_a_line(shown, monkeypatch):
    monkeypatch.setattr(builtins, "get_ipython", type("ZMQInteractiveShell", (), {}), raising=False)
    assert "Sizing: 0 of 3" in shown()


@pytest.mark.parametrize("terminals", [[], ["stderr"], ["stdout"]])
def test_redirected_output_gets_nothing(shown, terminals):
    assert shown(terminals) == ""
