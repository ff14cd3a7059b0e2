import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.page.parts import page_html
from grnfit.page.style import save_figure
from grnfit.sem.result import KINDS
from grnfit.writing.records import read_record

GENES = list("abcde")
NETWORK = grnfit.Network.from_edges(("a", gene) for gene in GENES[1:])


@pytest.mark.parametrize(
    ("find", "method"),
    [
        (lambda data: grnfit.sem.fit("F =~ a + b + c + d", data, likelihood="wishart"), "uses N - 1."),
        (lambda data: grnfit.sem.discover(NETWORK, data, procedure="paper"), "stepwise procedure"),
        (grnfit.sem.efa, "from the correlations of 200 profiles"),
    ],
)
def test_a_page_is_rebuilt_from_the_saved_files(find, method, tmp_path):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(200, 1)) + random.normal(size=(200, 5)), columns=GENES)
    record = read_record(find(data).save(tmp_path / "out"))
    again = KINDS[record.kind]._of(record)
    figure = again.plot()
    save_figure(figure, tmp_path / "figure.png")  # as `save` does first, which settles the layout
    page = page_html(again._page(figure))
    assert method in page
    assert page.split("<script")[0] == (tmp_path / "out/report.html").read_text("utf-8").split("<script")[0]
