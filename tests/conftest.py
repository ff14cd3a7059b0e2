import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from grnfit.cli import app
from grnfit.terminal.commands import example_files

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout. Tests skip without it, except in CI."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the reference data in ../shared")
    return folder


@pytest.fixture(scope="session")
def db5(shared):
    return shared / "grnmap" / "15-genes_28-edges_db5_Dahlquist-data_input.xlsx"


@pytest.fixture(scope="session")
def cold_shock():
    """The example's files, by the name of `fit`'s argument."""
    return example_files("cold-shock")


@pytest.fixture(scope="session")
def command():
    """Run a grnfit command in this process."""
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def browser():
    """Debian's Chromium. Tests skip without it, except in CI."""
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a folder's report. The test fails on any console error, dialog or request for another file."""
    page, trouble = browser.new_page(offline=True), []
    page.set_default_timeout(10_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.endswith("/report.html") or trouble.append(sent.url))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not trouble
