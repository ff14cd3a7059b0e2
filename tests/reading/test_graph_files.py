import gzip

import networkx as nx
import pytest

from grnfit.reading.networks import read_network

EDGES = (("A", "B"), ("A", "C"), ("C", "C"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("A pd B C\nC pd C\nD\n", "net.sif"),
        ("A\tpd\tB\tC\r\nc\tpd\tC\r\nD\r\n", "net.txt"),
        ("A\t0.5\tB\nA\t-1\tC\nC\t2\tC\nD\t\t\n", "net.tsv"),
        ("A xy B C\nC xy C\nD\n", "net.SIF"),
        (gzip.compress(b"A pd B C\nC pd C\nD\n", mtime=0), "net.sif.gz"),
    ],
)
def test_sif(write, text, name):
    network = read_network(write(text, name))
    assert (network.genes, network.edges) == (("A", "B", "C", "D"), EDGES)


def test_tabs_let_names_hold_spaces(write):
    assert read_network(write("my gene\tpd\tits target\n", "n.sif")).edges == (("my gene", "its target"),)


@pytest.mark.parametrize(
    "text", ["regulator,target\nA,B\n", "A\tB\t1\n", "target\tregulator\tnote\nB\tA\tx\n"]
)
def test_a_table_named_sif_is_still_a_table(write, text):
    assert read_network(write(text, "net.sif")).edges == (("A", "B"),)


def test_faulty_sif(write, faults):
    message = faults(read_network, write("A regulated-by B\nA C\nA pd 1-Oct\n", "n.sif"))
    assert all(part in message for part in ("line 2", "puts the target first", "'1-Oct' is a date"))
    assert "file says" in faults(read_network, write("A pd B\n", "n.sif"), orientation="rows-are-targets")


def test_graphml_as_networkx_writes_it(tmp_path):
    graph = nx.DiGraph([(0, 1), (0, 2), (2, 2)])
    graph.add_node("D")
    nx.set_node_attributes(graph, dict(enumerate("ABC")), "name")
    nx.write_graphml(graph, tmp_path / "net.xml")
    network = read_network(tmp_path / "net.xml")
    assert (network.genes, network.edges) == (("A", "B", "C", "D"), EDGES)


def test_undirected_and_broken_graphml(write, faults):
    text = '<graphml><graph edgedefault="undirected"><node id="A"/><node id="B"/>{}</graph></graphml>'
    path = write(text.format('<edge source="B" target="A"/>'))
    assert "undirected" in faults(read_network, path)
    assert read_network(path, orientation="rows-are-regulators").edges == (("B", "A"),)
    assert read_network(write(text.format('<edge source="B" target="A" directed="true"/>'))).edges == (
        ("B", "A"),
    )
    assert "does not declare: Z" in faults(read_network, write(text.format('<edge source="Z" target="A"/>')))
    assert "lacks its 'target'" in faults(read_network, write(text.format('<edge source="A"/>')))
    assert "cannot be read as GraphML" in faults(read_network, write(text[:40]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "enrichr.txt",
            "A 20726797 ChIP-Seq Human\t\tC,1.0\tD,1.0\t\nB 1 x\t\tC,1.0\nA 2 y\t\tC,1.0\tD,1.0\n",
        ),
        ("chea3.gmt", "A_ENCODE\tna\tC\tD\r\n\r\nB_ARCHS4_PEARSON\tna\tC\r\n"),
        ("scenic.gmt", "A(+)\ttf=A\tC\tD\nB(+)\ttf=B\tC\n"),
        ("scores.txt", "A\tactivates\tC\t0.9\nA\tactivates\tD\t0.8\nB\trepresses\tC\t0.7\n"),
        ("scores.sif", "A + C 0.9\nA + D 0.8\nB - C 0.7\n"),
        ("papers.txt", "A\t+\tC\t2290\nA\t+\tD\t2291\nB\t-\tC\t2292\n"),
        ("ids.source", "A\t11\tC\t13\nA\t11\tD\t14\nB\t12\tC\t13\n"),
    ],
)
def test_gene_sets_and_lists_with_further_columns(write, name, text):
    assert set(read_network(write(text, name)).edges) == {("A", "C"), ("A", "D"), ("B", "C")}
