import pytest

from grnfit import InputError, Network
from grnfit.network.cutting import around, largest_part

NETWORK = Network.from_edges(map(tuple, ["XY", "AB", "CB", "CA", "CD", "DE", "EE"]))


@pytest.mark.parametrize(("steps", "kept"), [(0, "B"), (1, "ABC"), (2, "ABCD"), (99, "ABCDE")])
def test_neighbours_lie_in_either_direction(steps, kept):
    assert around(NETWORK, ["b"], steps).genes == tuple(kept)


def test_edges_among_neighbours_stay():
    assert around(NETWORK, ["B"], 1).edges == (("A", "B"), ("C", "B"), ("C", "A"))


def test_every_unknown_gene_is_named():
    with pytest.raises(InputError, match=r"(?s)Gene P .*Gene Q "):
        around(NETWORK, ["P", "A", "Q"])


def test_the_largest_part(caplog):
    assert largest_part(NETWORK).genes == tuple("ABCDE")
    assert not caplog.text
    assert largest_part(Network.from_edges([("X", "Y"), ("B", "A")])).genes == ("B", "A")
    assert "Several parts" in caplog.text
