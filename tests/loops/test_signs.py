import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks import simulated_scan as simulated
from grnfit.loops.types import TYPES
from tests.loops.test_scan import table_of

COLUMNS = ["regulator", "target", "sign"]


@pytest.fixture(scope="module")
def study():
    """24 true loops, of each type in turn, and their edges with the true signs."""
    random = np.random.default_rng(0)
    data = simulated.measure(simulated.simulate(simulated.waves(24, random), random, TYPES), 0.2, random)
    edges = []
    for (x, y, z), kind in zip(np.reshape(data.genes, (-1, 3)).tolist(), TYPES * 3, strict=True):
        edges += [(x, y, kind.xy), (x, z, kind.xz), (y, z, kind.yz)]
    return pd.DataFrame(edges, columns=COLUMNS), data


def scan(study, **options):
    return grnfit.loops.scan(*study, null_pairs=199, workers=1, **options)


def by_target(found):
    return found.table.set_index("z").sort_index()


def test_a_loop_and_its_shuffles_rank_as_if_its_types_were_named(study):
    # The first loop is known in full, the second lacks Y -> Z, and the third has only X -> Y.
    signed = scan(study, signs=study[0].iloc[[0, 1, 2, 3, 4, 6]])
    assert signed.facts["narrowed"] == 3 and "Known signs narrowed the types of 3" in signed.summary
    for row, types in enumerate(["C1", "C2,I2", "C1,C3,I1,I3", "all"]):
        named = scan(study, types=types)
        ours, theirs = (
            by_target(found).drop(columns=["q", "discovery"]).iloc[row] for found in (signed, named)
        )
        assert ours.error == pytest.approx(theirs.error, rel=1e-3)
        assert ours.drop("error").to_dict() == theirs.drop("error").to_dict()
        shuffled = (found.tables["shuffled"].query(f"x == '{ours.x}'").p_support for found in (signed, named))
        assert next(shuffled).tolist() == next(shuffled).tolist()


def test_true_signs_help_and_wrong_ones_hide_a_loop(study):
    right, unsigned, wrong = (
        by_target(scan(study, signs=signs))
        for signs in (study[0], None, study[0].assign(sign=-study[0].sign))
    )
    assert right["type"].tolist() == right["types_tried"].tolist() == [kind.name for kind in TYPES] * 3
    assert set(unsigned["types_tried"]) == {
        "C1 C2 C3 C4 I1 I2 I3 I4"
    }  # the network's column is not asked for
    assert right.p_support.median() < unsigned.p_support.median() < wrong.p_support.median()


def test_signs_and_types_that_disagree(study):
    found = scan(study, signs=study[0], types="coherent")
    assert (found.facts["tested"], found.facts["loops"]) == (12, 24)
    assert found.tables["untested"]["reason"].str.contains("known signs allow none").all()
    with pytest.raises(grnfit.InputError, match="rules out every type"):
        scan(study, signs=study[0].assign(sign="+"), types="I1")


def test_signs_that_are_unreadable_or_idle_are_refused(study):
    with pytest.raises(grnfit.InputError, match="'maybe' is not a sign"):
        scan(study, signs=study[0].assign(sign="maybe"))
    aside = pd.DataFrame([("G0000", "G0005", -1)], columns=COLUMNS)
    with pytest.raises(grnfit.InputError, match="no edge of a feed-forward loop"):
        scan((pd.concat([study[0], aside]), study[1]), signs=aside)


def test_the_command_takes_the_networks_own_signs(command, study, tmp_path):
    edges, genes, folder = tmp_path / "edges.csv", tmp_path / "genes.csv", tmp_path / "scan"
    study[0].to_csv(edges, index=False)
    table_of(study[1]).to_csv(genes, index=False)
    inputs = "--network", edges, "--signs", edges, "--expression", genes, "--scale", "log2"
    assert command("loops", "scan", *inputs, "--null-pairs", 19, "-o", folder).exit_code == 0
    assert (
        pd.read_csv(folder / "loops.csv").sort_values("z").types_tried.tolist() == [t.name for t in TYPES] * 3
    )
    assert "as far as its known signs allowed" in (folder / "report.html").read_text(encoding="utf-8")
