import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnfit
from grnfit.dynamics import levels as hierarchy
from grnfit.network import Network
from grnfit.network.levels import gene_levels, level_waves

GENES = list("ABCDEFGHIJ")
networks = st.lists(st.tuples(*[st.sampled_from(GENES)] * 2), max_size=25).map(
    lambda edges: Network.from_edges(edges, GENES)
)


def members(table, level):
    return sorted(table.gene[table.level == level])


def test_cold_shock_has_the_levels_of_the_paper(command, cold_shock):
    done = command("levels", cold_shock["network"])
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table) == ["gene", "level"]
    assert np.bincount(table.level)[1:].tolist() == [7, 12, 1, 1]
    assert members(table, 1) == ["ABF1", "ACE2", "HAL9", "MAC1", "PHD1", "RAP1", "SKN7"]
    assert "7, 12, 1, 1" in done.stderr


@pytest.mark.parametrize(
    ("number", "sizes", "last"),
    [
        (1, [16, 68, 15, 1], ["G89"]),
        (2, [14, 76, 10], None),
        (3, [9, 44, 45, 2], ["G25", "G46"]),
        (4, [9, 45, 46], None),
        (5, [10, 58, 32], None),  # the paper's search finds only 7 of the 10 genes in root components
    ],
)
def test_dream4_levels(shared, number, sizes, last):
    table = grnfit.levels(shared / f"dream4/size100/DREAM4_GoldStandard_InSilico_Size100_{number}.tsv").levels
    assert np.bincount(table.level)[1:].tolist() == sizes
    assert last in (None, members(table, len(sizes)))


@settings(max_examples=150)
@given(networks)
def test_no_gene_has_a_regulator_in_a_later_level_or_wave(network):
    level, graph = gene_levels(network), network.to_networkx()
    assert all(level[regulator] <= level[target] for regulator, target in network.edges)
    for gene in GENES:
        assert (level[gene] == 1) == (nx.ancestors(graph, gene) <= nx.descendants(graph, gene))
    assert all(level[target] <= level[regulator] + 1 for regulator, target in network.edges)
    waves = [wave for waves in level_waves(network) for wave in waves]
    turn = {gene: (index, part) for index, wave in enumerate(waves) for part in wave for gene in part}
    assert all(turn[a] == turn[b] or turn[a][0] < turn[b][0] for a, b in network.edges)


@given(networks)
def test_measures_agree_with_networkx(network):
    found, graph = grnfit.levels(network), network.to_networkx()
    table = found.genes.set_index("gene")
    assert table.betweenness.to_dict() == pytest.approx(nx.betweenness_centrality(graph, normalized=False))
    assert table.in_degree.to_dict() == dict(graph.in_degree)
    assert table.out_degree.to_dict() == dict(graph.out_degree)
    assert found.measures["scale_free_metric"] == nx.s_metric(graph)
    for kind, parts in {
        "strong": nx.strongly_connected_components,
        "weak": nx.weakly_connected_components,
    }.items():
        ours = [set(part.index) for _, part in table.groupby(f"{kind}_component")]
        assert sorted(map(sorted, ours)) == sorted(map(sorted, parts(graph)))
        assert len(ours[0]) == max(map(len, ours))


def test_betweenness_past_its_limit_is_left_empty_with_a_notice(monkeypatch, caplog, cold_shock):
    monkeypatch.setattr(hierarchy, "_MOST_PATH_WORK", 10)
    assert grnfit.levels(cold_shock["network"]).genes.betweenness.isna().all()
    assert "Betweenness is left empty" in caplog.text


def test_a_fit_adds_strength_and_is_never_overwritten(command, db5, tmp_path):
    result, folder = grnfit.fit(db5, starts=1, uncertainty=False), tmp_path / "fit"
    result.save(folder, report=False)
    graph = nx.from_pandas_edgelist(
        result.edges.assign(weight=result.edges.weight.abs()), "regulator", "target", "weight", nx.DiGraph
    )
    assert command("levels", folder, "-o", folder / "levels").exit_code == 0
    for table in (
        pd.read_csv(folder / "levels/gene_levels.csv"),
        grnfit.levels(next(folder.glob("*.xlsx"))).genes,
    ):
        assert dict(zip(table.gene, table.strength, strict=True)) == pytest.approx(
            dict(graph.degree(weight="weight"))
        )
    assert "strength" not in grnfit.levels(db5).genes
    refused = command("levels", folder, "-o", folder, "--overwrite")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert grnfit.load(folder).objective == result.objective
