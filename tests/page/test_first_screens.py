"""What the commands other than `fit` print, and how their pages open."""

import pytest

from grnfit.terminal.commands import example_files

COVARIANCE = ("--cov", example_files("gal")["cov"], "--n", 4013)


@pytest.mark.parametrize(
    "arguments",
    [
        ("activity", "--example", "stress"),
        ("loops", "fit", "--example", "feed-forward", "--type", "I1", "--starts", 2),
        ("loops", "test", "--example", "feed-forward", "--type", "I1", "--null-pairs", 99, "--refits", 19),
        ("loops", "scan", "--example", "feed-forward", "--null-pairs", 199),
        ("sem", "efa", *COVARIANCE),
        ("sem", "fit", *COVARIANCE, "--model", "model.lav"),
    ],
    ids=lambda arguments: " ".join(arguments[:2]),
)
def test_the_finding_comes_first(command, visit, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.lav").write_text("F =~ GAL1 + GAL2 + GAL7 + GAL3")
    printed = command(*arguments, "-o", folder := tmp_path / "out").stdout
    assert len(printed.split()) <= 130 and "Next: " in printed
    page = visit(folder)
    assert f"Simulated data: {printed.splitlines()[0]}" in page.text_content("#finding")
    assert page.locator("#finding .figure img").first.bounding_box()["y"] < 300
    assert page.locator("details tbody tr").count() and tmp_path.name not in page.content()
