import os
import shutil

import numpy as np
import pytest

import grnfit

HOSTILE = ("<script>", "</script><img src=x onerror=alert(1)>", "NA", "=007")


@pytest.fixture(scope="session")
def awkward():
    """Simulated genes with awkward names. The first rises and activates the second; the last is flat."""
    top, second, third, flat = HOSTILE
    times = np.repeat([10.0, 20, 40, 80], 4)
    rise = np.array(
        [1.5 * (1 - np.exp(-times / 10)), 1 - np.exp(-((times / 30) ** 2)), -times / 80, 0 * times]
    )
    noise = 0.05 * np.tile([-1.5, -0.5, 0.5, 1.5], (4, 4))
    network = grnfit.Network(HOSTILE, ((top, second), (second, third), (flat, third)))
    return network, grnfit.Expression(HOSTILE, (grnfit.Condition("<b>wt</b>", times, rise + noise),))


@pytest.fixture(scope="session")
def fitted(awkward):
    return grnfit.fit(*awkward, starts=4, deletion="sudden", trust_mrna=True)


@pytest.fixture(scope="session")
def unanchored(awkward):
    return grnfit.fit(*awkward, starts=4)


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
