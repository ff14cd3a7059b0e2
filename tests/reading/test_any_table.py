from contextlib import suppress

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from grnfit.errors import InputError
from grnfit.reading.expression import read_expression
from grnfit.reading.networks import read_network
from grnfit.reading.parameters import read_parameters
from grnfit.reading.rates import read_degradation

HEADINGS = [
    "gene",
    "time",
    "value",
    "regulator",
    "target",
    "kind",
    "half_life",
    "replicate",
    "deleted",
    "strain",
]
CELLS = [
    "",
    "",
    "A",
    "B",
    "0",
    "1",
    "1",
    "2.5",
    "-1",
    "1,5",
    "NA",
    "inf",
    "2h",
    "# note",
    "weight",
    "a title",
]
ROWS = st.tuples(
    st.lists(st.sampled_from(HEADINGS + CELLS), max_size=4),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=4),
).map(lambda parts: [parts[0], *parts[1]])


@settings(max_examples=200)
@given(ROWS, st.sampled_from(",;\t "))
def test_a_table_is_read_or_refused_but_never_crashes_a_reader(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(separator.join, rows)))
    frame = pd.DataFrame(map(dict, map(enumerate, rows)))
    for source in (path, frame.iloc[1:].set_axis(frame.iloc[0].tolist(), axis=1)):
        for reader in (read_network, read_expression, read_degradation, read_parameters):
            with suppress(InputError):
                reader(source)
