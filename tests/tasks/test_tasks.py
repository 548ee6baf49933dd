"""networkx is the independent checker."""

from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dnc_src import InputError
from dnc_src.evaluation.problem_sets import sampled
from dnc_src.models.architecture import Architecture
from dnc_src.models.dnc import DNC
from dnc_src.tasks import TASKS, Problem

PATH, CUT = TASKS["shortest_path"], TASKS["mincut"]
seeds = st.integers(0, 10_000)


def sample(task, lesson, seed, count=4, sampling="uniform", unique=False):
    for problem in task.sample(lesson, count, 64, np.random.default_rng(seed), sampling, unique):
        graph = nx.Graph(problem.edges.tolist())
        assert graph.number_of_edges() == len(problem.edges)
        assert not nx.number_of_selfloops(graph)
        assert set(graph) <= set(range(1, 65))
        yield problem, graph


def minimum_cuts(graph, size):
    """A cut that ties with the smallest is one edge short of itself plus a bridge."""
    cuts = set()
    for removed in combinations(graph.edges, size - 1):
        for bridge in nx.bridges(nx.restricted_view(graph, [], removed)):
            cuts.add(frozenset(map(frozenset, [*removed, bridge])))
    return cuts


@given(seeds, st.sampled_from(PATH.lessons), st.sampled_from(PATH.samplings))
def test_training_paths_are_the_only_shortest(seed, lesson, sampling):
    for problem, graph in sample(PATH, lesson, seed, sampling=sampling, unique=True):
        (path,) = nx.all_shortest_paths(graph, *problem.query.tolist())
        assert problem.answer.tolist() == [list(edge) for edge in pairwise(path)]
        assert lesson.path_length[0] <= len(problem.answer) <= lesson.path_length[1]
        assert len(graph) <= problem.nodes
        assert lesson.nodes[0] <= problem.nodes <= lesson.nodes[1]
        assert len(problem.edges) <= problem.nodes * lesson.degree[1] // 2


@given(seeds)
def test_exactly_the_shortest_paths_are_right(seed):
    for problem, graph in sample(PATH, PATH.lessons[-1], seed):
        source, target = problem.query.tolist()
        distance = nx.shortest_path_length(graph, source, target)
        for path in nx.all_simple_paths(graph, source, target, distance + 1):
            assert PATH.is_correct(problem, list(pairwise(path))) == (len(path) - 1 == distance)


def test_broken_paths_are_wrong():
    problem = Problem(np.array([[1, 2], [3, 2], [1, 4], [5, 3]]), np.array([1, 3]), np.array([[1, 2], [2, 3]]), 5)
    for answer in [], [(1, 2)], [(1, 4), (4, 3)], [(1, 4), (5, 3)], [(2, 1), (2, 3)], [(1, 2), (2, 1)]:
        assert not PATH.is_correct(problem, answer)


def test_test_graphs_keep_their_ties_and_length_first_favours_long_paths():
    uniform, by_length = (list(sample(PATH, PATH.lessons[-1], 0, 400, way)) for way in PATH.samplings)
    assert sum(len(list(nx.all_shortest_paths(graph, *p.query.tolist()))) > 1 for p, graph in uniform) > 80
    assert np.mean([len(p.answer) for p, _ in by_length]) > np.mean([len(p.answer) for p, _ in uniform]) + 0.3


@given(seeds, st.sampled_from(CUT.lessons), st.booleans())
def test_planted_cuts_are_minimal(seed, lesson, unique):
    for problem, graph in sample(CUT, lesson, seed, unique=unique):
        size = len(problem.answer)
        assert lesson.cut_size[0] <= size == nx.edge_connectivity(graph) <= lesson.cut_size[1]
        assert min(degree for _, degree in graph.degree) > size
        assert lesson.nodes[0] <= len(graph) <= lesson.nodes[1]
        assert len(problem.edges) <= 75
        assert not nx.is_connected(nx.restricted_view(graph, [], list(map(tuple, problem.answer))))


@pytest.mark.parametrize("lesson", [CUT.lessons[0], CUT.lessons[2]._replace(cut_size=(2, 2))])
def test_cuts_are_unique_in_training_and_any_minimum_counts_at_test(lesson):
    for problem, graph in sample(CUT, lesson, 0, 25, unique=True):
        assert len(minimum_cuts(graph, len(problem.answer))) == 1
    ties = 0
    for problem, graph in sample(CUT, lesson, 0, 25):
        cuts = minimum_cuts(graph, len(problem.answer))
        ties += len(cuts) > 1
        assert all(CUT.is_correct(problem, [tuple(edge) for edge in cut]) for cut in cuts)
        guess = problem.edges[: len(problem.answer)].tolist()
        assert CUT.is_correct(problem, guess) == (frozenset(map(frozenset, guess)) in cuts)
    assert ties


def test_repeated_or_invented_cut_edges_are_wrong():
    ((problem, _),) = sample(CUT, CUT.lessons[1]._replace(cut_size=(2, 2)), 0, 1)
    (a, b), other = problem.answer.tolist()
    assert CUT.is_correct(problem, [other, (b, a)])
    for answer in [(a, b)], [(a, b), (b, a)], [(a, b), (a, a)], [(a, b), (99, 98)]:
        assert not CUT.is_correct(problem, answer)


@pytest.mark.parametrize("task", [PATH, CUT])
@pytest.mark.parametrize("edges", [16, 40, 75, 150, 250, 300])
def test_sweep_graphs_have_the_size_asked_for(task, edges):
    for problem, graph in sample(task, task.lesson_with(edges, 64), 0):
        assert len(problem.edges) == edges
        assert task.is_correct(problem, task.exact_answer(graph, tuple(problem.query.tolist())))


@pytest.mark.parametrize("task", [PATH, CUT])
@pytest.mark.parametrize("edges", [0, 3, 5000, 20.5])
def test_impossible_sizes_are_refused(task, edges):
    with pytest.raises(InputError, match="edges"):
        next(sampled(task, DNC(Architecture(64, 1, 1, 1, 1)), edges, episodes=1))


def test_common_neighbour_solves_exactly_the_paths_of_two_edges():
    rng = np.random.default_rng(0)
    for problem, _ in sample(PATH, PATH.lessons[-1], 0, 200):
        if len(problem.answer) != 3:
            guess = PATH.baselines["common neighbour"](problem, rng)
            assert PATH.is_correct(problem, guess) == (len(problem.answer) == 2)


def test_sideways_queries_have_a_source_with_a_neighbour_just_as_far_from_the_target():
    task = TASKS["shortest_path"]

    def share(sampling):
        found = []
        for problem in task.sample(task.lessons[-1], 200, 32, np.random.default_rng(0), sampling):
            graph, (source, target) = nx.Graph(problem.edges.tolist()), problem.query.tolist()
            distance = nx.shortest_path_length(graph, target)
            assert 2 <= distance[source] == len(problem.answer) <= 5
            found.append(any(distance[node] == distance[source] for node in graph[source]))
        return np.mean(found)

    assert share("sideways") > 0.9 > 0.6 > share("length_first")


@pytest.mark.parametrize("length", [2, 5, 20])
def test_graphs_of_a_given_length_have_it_at_average_degree_six(length):
    task = TASKS["shortest_path"]
    for problem in task.sample(task.lesson_of_length(length), 5, 100, np.random.default_rng(0), "length_first"):
        assert nx.shortest_path_length(nx.Graph(problem.edges.tolist()), *problem.query.tolist()) == length
        assert len(problem.edges) == 3 * problem.nodes
