import pkgutil
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnfit
from grnfit.loops import api as public
from grnfit.loops.types import TYPES, parse_types
from grnfit.network.measures import feed_forward_loops


def test_the_types_are_those_of_mangan_and_alon():
    # The signs of X to Y, Y to Z and X to Z.
    expected = ["+++", "-+-", "+--", "--+", "+-+", "---", "++-", "-++"]
    assert ["".join("+-"[sign < 0] for sign in (t.xy, t.yz, t.xz)) for t in TYPES] == expected
    assert [t.xz == t.xy * t.yz for t in TYPES] == [t.name.startswith("C") for t in TYPES]


@pytest.mark.parametrize(
    ("spelling", "names"),
    [
        ("c1", "C1"),
        ("I1-FFL", "I1"),
        ("Coherent Type 2", "C2"),
        (["i3, C4", "c4"], "C4 I3"),
        ("incoherent", "I1 I2 I3 I4"),
        (None, "C1 C2 C3 C4 I1 I2 I3 I4"),
    ],
)
def test_spellings(spelling, names):
    assert [kind.name for kind in parse_types(spelling)] == names.split()


def test_types_are_worded_as_associations():
    said = {kind.name: kind.description for kind in TYPES}
    assert said["I1"] == "Y moves with X's mRNA, and Z with X's and against Y's"
    assert said["C2"] == "Y moves against X's mRNA, and Z against X's and with Y's"
    assert len(set(said.values())) == 8


def test_every_unknown_type_is_named():
    with pytest.raises(grnfit.InputError, match=r"(?s)'C5'.*'2'"):
        parse_types("C5,I1,2")


@given(st.sets(st.tuples(st.sampled_from("abcde"), st.sampled_from("abcde"))))
def test_loops_are_the_triples_with_all_three_edges(edges):
    expected = [(x, y, z) for x, y, z in permutations("abcde", 3) if {(x, y), (x, z), (y, z)} <= edges]
    assert list(feed_forward_loops(grnfit.Network.from_edges(edges))) == expected


def test_no_module_hides_a_public_function():
    assert sorted(grnfit.loops.__all__) == ["LoopFindings", "fit", "scan", "test"]
    assert {module.name for module in pkgutil.iter_modules(grnfit.loops.__path__)}.isdisjoint(
        grnfit.loops.__all__
    )
    assert grnfit.loops.scan is public.scan
