import subprocess
import sys

import pytest

import grnfit
from docs import make_reference
from tests.docs.pages import PAGES, ROOT, anchors, links


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(page):
        if "://" not in link:
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")} <= set(links(ROOT / "README.md"))


@pytest.mark.parametrize("file", make_reference.PAGES)
def test_the_reference_is_current(file):
    written = (ROOT / "docs" / file).read_text(encoding="utf-8")
    assert written == make_reference.PAGES[file](), "Run: python docs/make_reference.py"


def test_the_citation_has_the_version_of_the_package():
    assert f"version: {grnfit.__version__}" in (ROOT / "CITATION.cff").read_text().splitlines()


def test_help_and_version_load_no_numerical_library():
    calls = [[*name.split()[1:], "--help"] for name, _ in make_reference.commands()] + [["--version"]]
    script = f"""
import sys
from grnfit.cli import app
for arguments in {calls}:
    app(arguments, standalone_mode=False)
print(sorted({{"numpy", "scipy", "pandas", "numba", "matplotlib", "networkx"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    version, loaded = done.stdout.splitlines()[-2:]
    assert version.startswith("grnfit ")
    assert loaded == "[]"
