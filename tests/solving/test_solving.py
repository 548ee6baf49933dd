import subprocess
import sys

import networkx as nx
import pytest

import dnc_src as dnc
from dnc_src.__main__ import main
from dnc_src.solving.graph_files import read_graph

EDGES = [("Bank", "St. Paul's"), ("St. Paul's", "<b> $x_$"), ("Bank", "007"), ("007", "NA"), ("NA", "Élysée")]
TABLE = "".join(f"{a},{b}\n" for a, b in EDGES)


@pytest.fixture
def model():
    return dnc.load("shortest_path", 10)


def test_answers_use_the_graphs_names_and_are_judged_exactly(model):
    graph = nx.florentine_families_graph()
    answers = {
        target: model.solve(graph, "Pazzi", target)
        for target in graph
        if nx.shortest_path_length(graph, "Pazzi", target) > 1
    }
    for target, answer in answers.items():
        right = [list(nx.utils.pairwise(path)) for path in nx.all_shortest_paths(graph, "Pazzi", target)]
        assert answer.correct == (answer.ended and answer.edges in right)
        assert answer.exact in right
    assert sum(answer.correct for answer in answers.values()) > len(answers) / 2
    trace = answers["Medici"].trace
    assert trace.tokens[:, 2].tolist() == [0] * 20 + [1] + [2] * 10 + [3] * 3
    assert trace.read_weights.shape == (34, model.settings.architecture.heads, 200)


def test_all_pairs_of_a_graph_are_measured_by_length(model):
    table = dnc.evaluate(model, graph=nx.Graph([*nx.path_graph(5).edges, (7, 8)]))
    assert table[["length", "episodes"]].to_numpy().tolist() == [[1, 5], [2, 3], [3, 2], [4, 1]]


def test_repeated_rows_count_once_with_a_note(tmp_path):
    (tmp_path / "graph.csv").write_text("a,b\nb,c\nb,a\n")
    with pytest.warns(UserWarning, match="1 rows repeat"):
        assert dnc.read_graph(tmp_path / "graph.csv").number_of_edges() == 2


def test_columns_are_chosen_by_heading_and_two_spellings_of_a_number_are_noted(tmp_path):
    (tmp_path / "graph.csv").write_text("line,a,b\nred,1,2\nred,2.0,3\n")
    with pytest.warns(UserWarning, match="two columns"), pytest.warns(UserWarning, match="'2' and '2.0'"):
        assert list(dnc.read_graph(tmp_path / "graph.csv", columns=["a", "b"]).edges) == [("1", "2"), ("2.0", "3")]
    with pytest.raises(dnc.InputError, match="headings 'a' and 'c'"):
        dnc.read_graph(tmp_path / "graph.csv", columns=["a", "c"])


def test_a_length_that_was_never_trained_is_noted(model):
    with pytest.warns(UserWarning, match="length 1, and training had only 2 to 5"):
        model.solve(nx.path_graph(3), 0, 1)


def test_a_trace_too_long_to_keep_is_refused(model):
    with pytest.raises(dnc.InputError, match="at most 100,000 steps"):
        model.solve(nx.path_graph(3), 0, 2, budget=10**6)


def test_the_longest_plan_that_is_allowed_fits_in_memory():
    script = """
import networkx, dnc_src
from benchmarks.timing import peak_megabytes
model = dnc_src.load("shortest_path", 10)
model.solve(networkx.path_graph(3), 0, 2)
before = peak_megabytes()
print(len(model.solve(networkx.path_graph(3), 0, 2, budget=100_000).trace.tokens), peak_megabytes() - before)
"""
    steps, megabytes = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    assert int(steps) > 100_000 and float(megabytes) < 1000


def test_mincut_takes_no_query():
    model, graph = dnc.train("mincut", 1, profile="smoke"), nx.barbell_graph(4, 0)
    assert set(model.solve(graph).exact[0]) == {3, 4}
    with pytest.raises(dnc.InputError, match="no source"):
        model.solve(graph, 0, 5)


@pytest.mark.parametrize(
    ("graph", "query", "cause"),
    [
        (nx.path_graph(4, nx.DiGraph), (0, 3), "directed"),
        (nx.path_graph(4), (0, "3"), "no node '3'; the nearest name is 3"),
        (nx.path_graph(4), (1, 1), "source is the target"),
        (nx.path_graph(4), (), "needs a source"),
        (nx.Graph([(0, 1), (2, 3)]), (0, 3), "no path"),
        (nx.path_graph(2049), (0, 3), "2048 labels"),
        (nx.complete_graph(30), (0, 3), "200 cells"),
        ([(0, 1)], (0, 1), "networkx graph"),
    ],
)
def test_unanswerable_queries_name_the_cause(model, graph, query, cause):
    with pytest.raises(dnc.InputError, match=cause):
        model.solve(graph, *query)


@pytest.mark.parametrize(
    ("extra", "note"), [((0, 1), "repeated"), ((1, 1), "loops"), ((2, 3, {"weight": 4}), "weights")]
)
def test_nothing_is_left_out_in_silence(model, extra, note):
    with pytest.warns(UserWarning, match=note):
        assert model.solve(nx.MultiGraph([(0, 1), (1, 2), extra]), 0, 2).exact == [(0, 1), (1, 2)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufefffrom;to\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n") + ";\r\n",
        "My graph\n\nfrom\tto\tline\n" + TABLE.replace(",", "\t").replace("\n", "\tred\n"),
        "Id,Source,Target\n" + "".join(f"0,{row}\n" for row in TABLE.splitlines()),
        "# a comment\n" + TABLE.replace(",", " , "),
        "".join(f'"{a}"  "{b}" \n' for a, b in EDGES),
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "graph.csv").write_bytes(text.encode())
    assert nx.utils.edges_equal(read_graph(tmp_path / "graph.csv").edges(), EDGES)


@pytest.mark.parametrize(("name", "write"), [("graph.graphml", nx.write_graphml), ("graph.gml", nx.write_gml)])
def test_solving_a_file_from_the_shell(tmp_path, capsys, name, write):
    write(nx.Graph(EDGES), tmp_path / name)
    main(["solve", str(tmp_path / name), "--source", "Bank", "--target", "NA", "--budget", "10"])
    assert capsys.readouterr().out == "answer: Bank - 007, 007 - NA\nright\n"


def test_the_shell_says_that_it_left_the_weights_out(tmp_path, capsys):
    (tmp_path / "graph.csv").write_text("from,to,km\nA,B,1\nB,C,1\nC,D,1\nA,E,9\nE,D,9\n")
    main(["solve", str(tmp_path / "graph.csv"), "--source", "A", "--target", "D"])
    assert capsys.readouterr().out == "answer: A - E, E - D\nright without weights, where each edge counts as one\n"


def test_all_pairs_are_refused_where_solve_is(model):
    with pytest.raises(dnc.InputError, match="210 edges and the memory 200 cells"):
        dnc.evaluate(model, graph=nx.complete_graph(21))


def test_with_no_budget_named_a_processor_has_its_best():
    assert [dnc.load("shortest_path", processor=name).budget.text for name in ("dnc", "equivariant")] == [
        "n",
        "learned",
    ]


def test_with_no_model_named_the_shell_uses_the_best_and_says_which(tmp_path, capsys):
    (tmp_path / "graph.csv").write_text("A,B\nB,C\nC,D\nD,E\nE,F\nB,E\n")
    main(["solve", str(tmp_path / "graph.csv"), "--source", "A", "--target", "F"])
    answer, notes = capsys.readouterr()
    assert answer == "answer: A - B, B - E, E - F\nright\n"
    assert "equivariant, any_path, p=90" in notes


@pytest.mark.parametrize(("target", "path"), [("A", "no edge"), ("B", "A - B")])
def test_the_shell_goes_to_the_source_itself_and_to_a_neighbour(tmp_path, capsys, target, path):
    (tmp_path / "graph.csv").write_text("A,B\nB,C\nC,A\nC,D\n")
    main(["solve", str(tmp_path / "graph.csv"), "--source", "A", "--target", target])
    assert capsys.readouterr().out == f"answer: {path}\nright\n"


@pytest.mark.parametrize(
    ("content", "cause"), [(b"a,b\nb,\nb,c\n", "line 2"), ("é,b".encode("utf-16"), "UTF-8"), (b"", "no edges")]
)
def test_bad_files_end_the_shell_with_one_line(tmp_path, content, cause):
    (tmp_path / "graph.csv").write_bytes(content)
    with pytest.raises(SystemExit, match=f"^error: .*{cause}.*$"):
        main(["solve", str(tmp_path / "graph.csv"), "--source", "a", "--target", "b"])
