import pandas as pd
import pytest

from grnfit.reading.networks import read_network

EDGES = {("A", "B"), ("B", "C"), ("A", "C")}
MATRIX = ",A,B,C\nA,0,0,0\nB,1,0,0\nC,-0.5,1,\n"
TRANSPOSED = ",A,B,C\nA,0,1,1\nB,0,0,1\nC,0,0,0\n"


@pytest.mark.parametrize(
    "text",
    [
        "regulator,target\nA,B\nB,C\nA,C\n",
        "Target Gene;TF\nB;A\nC;B\nC;A\n",
        "gene,regulator\nB,A\nC,B\nC,A\n",
        "#target\tsource\nB\tA\nC\tB\nC\tA\n",
        "# target regulator\nB A\nC B\nC A\n",
        "# target regulator\nB\tA\nC\tB\nC\tA\n",
        "target,regulator,p\nB,A,0\nC,B,0.1\nC,A,0.2\n",
        "source,weight,target\nA,1,B\nB,-2,C\nA,1,C\nC,0,A\n",
        "A,B\nb ,C\nA,c\nA,B\n",
        "A B\nB C\n# a remark\nA C\n",
        "My network\nDrawn in 2015, from the literature\nA,B\nB,C\nA,C\n",
        "A\tB\t1\nB\tC\t1\nA\tC\t1\nC\tA\t0\n",
        "A,B,+\nB,C,-\nA,C,repression\n",
        "cols regulators/rows targets" + MATRIX,
        "rows genes affected/cols genes controlling" + MATRIX,
        "targets/regulators" + MATRIX,
        "regulator\\target" + TRANSPOSED,
        "cols targets/rows regulators" + TRANSPOSED,
        "targets/regulators,B,A\nC,1,1\nB,0,1\n",
    ],
)
def test_the_same_network_in_many_forms(write, text):
    network = read_network(write(text))
    assert set(network.edges) == EDGES
    assert sorted(network.genes) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("text", "orientation"),
    [
        (MATRIX, "rows-are-targets"),
        (MATRIX[1:], "rows-are-targets"),
        ("gene" + TRANSPOSED, "rows-are-regulators"),
        ("regulator" + MATRIX, "rows-are-targets"),
        ("gene1,gene2\nB,A\nC,B\nC,A\n", "rows-are-targets"),
        ("left,right,score\nA,B,1\nB,C,2\nA,C,3\n", "rows-are-regulators"),
    ],
)
def test_an_unstated_direction_is_asked_for(write, faults, text, orientation):
    assert "--orientation rows-are-targets" in faults(read_network, write(text))
    assert set(read_network(write(text), orientation=orientation).edges) == EDGES


@pytest.mark.parametrize("first", [("TF", "ALB"), ("Gene1", "Gene2"), ("SRC", "MYC"), ("7157", "1026")])
def test_genes_that_look_like_headings_or_numbers_are_genes(write, first):
    regulator, target = first
    network = read_network(write(f"{regulator},{target}\n{target},{regulator}\n"))
    assert network.edges == (first, (target, regulator))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("target,regulator\nA,B\n", {"orientation": "rows-are-regulators"}, "file says rows-are-targets"),
        ("regulator,target\nA,B\nC,\n", {}, "line 3, column 2 (under 'target'): the target is missing"),
        ("A,pd,B\nB,pd,C\n", {}, "'B' is not a flag, a sign or a weight"),
        ("A,B,0\n", {}, "has no edges"),
        ("gene,0,10\nA,0.1,-0.5\nB,-0.2,1\n", {}, "measurements in its second column"),
        ("A\nB\n", {}, "needs two columns"),
        ("targets/regulators,A,B\nA,0,x\nB,1,0\n", {}, "'x' is not a number"),
        ("targets/regulators,A,B\nA,0,1\na,1,0\n", {}, "gene a already has a row"),
    ],
)
def test_faults(write, faults, text, options, expected):
    assert expected in faults(read_network, write(text), **options)


def test_frames():
    edges = pd.DataFrame(sorted(EDGES))
    assert set(read_network(edges).edges) == EDGES
    named = edges.set_axis(["regulator", "target"], axis=1)
    assert set(read_network(named[["target", "regulator"]].iloc[::-1]).edges) == EDGES
    matrix = pd.crosstab(named["target"], named["regulator"])
    assert set(read_network(matrix).edges) == EDGES
    assert set(read_network(matrix.T > 0).edges) == EDGES


def test_a_gold_standard_has_the_edges_of_its_list_of_signs(shared):
    folder = shared / "dream4" / "size100"
    gold = read_network(folder / "DREAM4_GoldStandard_InSilico_Size100_1.tsv")
    assert set(gold.edges) == set(read_network(folder / "insilico_size100_1_signs.tsv").edges)
    assert (len(gold.genes), len(gold.edges)) == (100, 176)
