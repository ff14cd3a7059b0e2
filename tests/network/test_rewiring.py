from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from grnfit import Network
from grnfit.network.rewiring import same_degrees, same_edge_count

GENES = tuple("ABCDE")
networks = st.lists(st.tuples(*[st.sampled_from(GENES)] * 2), max_size=25).map(
    lambda edges: Network.from_edges(edges, GENES)
)


def loops(edges):
    return {source for source, target in edges if source == target}


def degrees(edges):
    return Counter(source for source, _ in edges), Counter(target for _, target in edges), loops(edges)


@given(networks, st.integers(0, 99))
def test_each_null_keeps_what_it_says(network, seed):
    edges = same_edge_count(network, np.random.default_rng(seed)).edges
    assert len(set(edges)) == len(edges) == len(network.edges)
    assert len(loops(edges)) == len(loops(network.edges))
    edges = same_degrees(network, np.random.default_rng(seed)).edges
    assert len(set(edges)) == len(edges)
    assert degrees(edges) == degrees(network.edges)


@given(networks, st.sampled_from([same_degrees, same_edge_count]))
def test_the_order_of_the_input_does_not_matter(network, rewire):
    backwards = Network(network.genes[::-1], network.edges[::-1])
    assert (
        rewire(network, np.random.default_rng(0)).edges == rewire(backwards, np.random.default_rng(0)).edges
    )


@pytest.mark.parametrize(
    ("rewire", "pairs"),
    [(same_degrees, "AB BC CA"), (same_degrees, "AB AC BC CD DA"), (same_edge_count, "AB BC")],
)
def test_every_possible_network_is_equally_likely(rewire, pairs):
    network, random = Network.from_edges(map(tuple, pairs.split())), np.random.default_rng(0)
    possible = set(combinations(permutations(sorted(network.genes), 2), len(network.edges)))
    if rewire is same_degrees:
        possible = {edges for edges in possible if degrees(edges) == degrees(network.edges)}
    seen = Counter(rewire(network, random).edges for _ in range(400))
    assert set(seen) == possible
    assert chisquare(list(seen.values())).pvalue > 0.01
