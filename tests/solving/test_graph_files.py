import json

import networkx as nx
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

import dnc_src as dnc
from dnc_src.solving.edge_tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMED = [("p", "q"), ("q", "r"), ("r", "s"), ("q", "s"), ("s", "t")]
NUMBERED = [("1", "2"), ("2", "3"), ("3", "4"), ("2", "4"), ("4", "5")]


def rows(pattern, edges=NAMED):
    return "".join(pattern.format(a=a, b=b, i=i, n=i + 1) + "\n" for i, (a, b) in enumerate(edges))


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_bytes(text.encode())
    return dnc.read_graph(tmp_path / name, **options)


GRAPHML = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" for="edge" attr.name="w" attr.type="long"/>'
    '<graph edgedefault="undirected">{}</graph></graphml>'
)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("r.txt", '"V1" "V2"\n' + rows('"{n}" "{a}" "{b}"'), NAMED),
        ("r.csv", '"","from","to","w"\n' + rows('"{n}",{a},{b},2', NUMBERED), NUMBERED),
        ("pandas.csv", ",0,1\n" + rows("{i},{a},{b}", NUMBERED), NUMBERED),
        ("commented.csv", rows("{a},{b}") + "#p,t\n  #r,t\n% no more\n", NAMED),
        ("hashtags.csv", rows("#{a},#{b}"), [(f"#{a}", f"#{b}") for a, b in NAMED]),
        ("count.txt", "5\n" + rows("{a} {b}", NUMBERED), NUMBERED),
        ("flow.csv", "p,source\nsource,target\ntarget,q\n", [("p", "source"), ("source", "target"), ("target", "q")]),
        ("joined.csv", "from,to\np,q\nq,r\nfrom,to\nr,s\nq,s\ns,t\n", NAMED),
        ("quoted.csv", rows('{a},{b},"x;y|z"'), NAMED),
        ("unquoted.csv", rows("{a},{b},x;y"), NAMED),
        ("decimals.csv", rows("{a};{b};1,5"), NAMED),
        ("nx.edgelist", rows("{a} {b} {{'weight': 2, 'tag': 'a;b'}}"), NAMED),
        ("cyto.sif", "p binds q\nq binds r s\ns binds r t\n", NAMED),
        ("graph.col", "c a comment\np edge 5 5\n" + rows("e {a} {b}", NUMBERED), NUMBERED),
        ("lists.adjlist", "# made here\np q\nq r s\n\ns r t\n", NAMED),
        ("d3.json", json.dumps(nx.node_link_data(nx.Graph(NAMED), edges="links")), NAMED),
        (
            "floats.graphml",
            GRAPHML.format(rows('<edge source="{a}" target="{b}"><data key="w">2.0</data></edge>')),
            NAMED,
        ),
        (
            "ids.gml",
            f"graph [\n{rows('node [ id {n} ]')}{rows('edge [ source {a} target {b} ]', NUMBERED)}]",
            NUMBERED,
        ),
    ],
)
def test_files_as_other_programs_write_them(tmp_path, name, text, edges, ending):
    assert nx.utils.edges_equal(read(tmp_path, name, text.replace("\n", ending)).edges(), edges)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("graph.gexf", nx.write_gexf),
        ("graph.net", nx.write_pajek),
        ("graph.mtx", lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph))),
    ],
)
def test_files_that_libraries_write(tmp_path, name, write):
    write(nx.Graph(NUMBERED), tmp_path / name)
    graph = dnc.read_graph(tmp_path / name)
    assert nx.utils.edges_equal(graph.edges(), NUMBERED) and not graph.is_directed()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("counts.txt", "5 5\n" + rows("{a} {b}", NUMBERED), "count the nodes.*--header"),
        ("index.csv", rows("{i},{a},{b}", NUMBERED), "number the rows.*--columns"),
        ("relations.txt", rows("{a} binds {b}"), "columns 1 and 3"),
        ("matrix.csv", "0,1,1\n1,0,0\n1,0,0\n", "adjacency matrix"),
        ("named.csv", ",p,q,r\np,0,1,1\nq,1,0,0\nr,1,0,0\n", "adjacency matrix"),
        ("lists.txt", "p q\nq r s\ns r t\n", r"\.adjlist"),
        ("flow.csv", "source,target\nsource,p\np,target\n", "other rows use.*--no-header"),
        ("tags.csv", "#a,p\n#b,p\np,q\n", "comment or an edge"),
        ("decimals.txt", rows("{a} {b} 1,5"), "spaces or by ','"),
        ("graph.txt", "p edge 5 5\n" + rows("e {a} {b}", NUMBERED), "DIMACS"),
        ("graph.dot", "graph G {\n p -- q\n}", "DOT"),
        ("wide.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "square"),
        ("huge.mtx", "%%MatrixMarket matrix coordinate pattern general\n999999999 999999999 1\n1 3\n", "limit"),
        ("other.json", "[1, 2]", "no whole graph"),
        ("cut.gexf", "<gexf><graph>", "no element found"),
    ],
)
def test_what_could_be_another_graph_is_refused_with_the_remedy(tmp_path, name, text, cause):
    with pytest.raises(dnc.InputError, match=cause):
        read(tmp_path, name, text)


def test_the_header_option_settles_a_line_of_counts(tmp_path):
    text = "5 5\n" + rows("{a} {b}", NUMBERED)
    assert [read(tmp_path, "counts.txt", text, header=each).size() for each in (True, False)] == [5, 6]


@given(st.integers(4, 12), st.integers(0, 99), st.sampled_from(",;\t "), st.booleans(), st.booleans(), st.booleans())
def test_a_table_from_pandas_gives_its_graph_or_a_refusal(nodes, seed, separator, index, header, weights):
    graph = nx.relabel_nodes(nx.connected_watts_strogatz_graph(nodes, 2, 0.5, seed=seed), str)
    table = nx.to_pandas_edgelist(graph, "u", "v").assign(**{"weight": 1.5} if weights else {})
    try:
        found = read_table(table.to_csv(sep=separator, index=index, header=header), None, ())
    except dnc.InputError:
        assert not header or weights
    else:
        assert nx.utils.edges_equal(found.edges(), graph.edges())
