from itertools import pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grnfit.errors import InputError
from grnfit.network import Network
from grnfit.network.chain import ChainStage, deepest_chain


def network(text):
    return Network.from_edges(tuple(edge) for edge in text.split())


def test_the_deepest_chain_or_the_one_asked_for():
    graph = network("AB Ax BC By BA CC Cz Du Dv Dw Dx Dy Dz")
    assert deepest_chain(graph, 20) == (
        ChainStage("A", ("B", "x")),
        ChainStage("B", ("C", "y")),
        ChainStage("C", ("z",)),
    )
    assert [stage.regulator for stage in deepest_chain(graph, 20, "D")] == ["D"]
    assert [stage.regulator for stage in deepest_chain(graph, 20, "A", 2)] == ["A", "B"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(list(permutations("abcde", 2))), min_size=1))
def test_a_stage_for_each_edge_of_the_longest_path(edges):
    paths = (path for size in range(2, 6) for path in permutations("abcde", size))
    longest = max(len(path) - 1 for path in paths if edges.issuperset(pairwise(path)))
    assert len(deepest_chain(Network.from_edges(edges), 5)) == longest


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (permutations(map(str, range(14)), 2), "chains of regulators.*--stages"),
        ((("A", str(gene)) for gene in range(50)), "51 measured genes.*--regulator"),
        ([("A", "A")], "other than itself"),
    ],
)
def test_refusals(edges, message):
    with pytest.raises(InputError, match=message):
        deepest_chain(Network.from_edges(edges), 20)
