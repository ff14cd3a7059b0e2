import pandas as pd

from benchmarks.simulated_genome import ROOT, write_example
from grnfit.terminal.commands import example_files


def test_the_files_of_the_tutorial_are_what_their_script_makes(tmp_path):
    write_example(tmp_path, tmp_path / "dtf2.csv")
    committed = example_files("stress") | {"dtf2": ROOT / "docs" / "dtf2.csv"}
    for name in ("network", "expression", "dtf2"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv"), pd.read_csv(committed[name]))
