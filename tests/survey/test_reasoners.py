import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import dnc_src as dnc
from dnc_src.config.registry import SETUPS, new_network, settings_for
from dnc_src.models.episodes import prompts
from dnc_src.models.scoring import score
from dnc_src.survey import reasoners
from dnc_src.survey.reasoners import alignment, associative, counting, graph_memory, modules, subgraphs
from dnc_src.survey.reasoners.base import Shown
from dnc_src.survey.tasks.base import pairs
from dnc_src.tasks import get_task

seeds = st.integers(0, 2**32 - 1)
PAIRINGS = [(processor, task) for processor, task in SETUPS if task in reasoners.TASKS]


def drawn(name, size, seed=0, count=1):
    task = get_task(name)
    return task.sample(task.lesson_with(size, 128), count, 128, np.random.default_rng(seed), "uniform")


def untrained(processor, task):
    return new_network(processor, settings_for(task, 1, 0, "published", processor).architecture).requires_grad_(False)


def shown(problem):
    numbers = np.zeros(problem.edges.shape, np.float32) if problem.numbers is None else problem.numbers
    parts = problem.edges, numbers, np.ones(len(numbers), bool), problem.query
    return Shown(*(torch.tensor(part[None]) for part in parts))


@pytest.mark.parametrize("name", reasoners.TASKS)
def test_the_reference_answer_is_right_and_others_are_not(name):
    task = get_task(name)
    for problem in task.sample(task.lessons[-1], 10, 128, np.random.default_rng(0), "uniform"):
        answer = pairs(problem.answer)
        assert task.is_correct(problem, answer)
        assert not any(task.is_correct(problem, each) for each in ([], answer * 2, [*answer[:-1], (200, 200)]))


@pytest.mark.parametrize(("processor", "task"), PAIRINGS)
def test_a_problems_answer_does_not_depend_on_its_batch(processor, task):
    network, lessons = untrained(processor, task), get_task(task).lessons
    problems = get_task(task).sample(lessons[-1], 3, 128, np.random.default_rng(0), "uniform")
    steps = np.array([2, 1, 3])
    together = network.answers(prompts(problems, 0 * steps), steps)
    for problem, own, expected in zip(problems, steps[:, None], together, strict=True):
        alone = network.answers(prompts([problem], 0 * own), own)[0]
        torch.testing.assert_close(alone, expected, atol=1e-3, rtol=1e-3)


def test_another_task_is_refused_by_name():
    with pytest.raises(dnc.InputError, match="takes only in_turn or piecewise"):
        dnc.train("shortest_path", processor="neurocoder")


@given(seeds, st.integers(1, 128))
def test_orthogonal_keys_recall_exactly(seed, size):
    network, (problem,) = untrained("correlation_matrix", "pairs"), drawn("pairs", size, seed)
    expected = network.codes("value")[problem.answer[0, 0]]
    torch.testing.assert_close(network.recall(shown(problem))[0], expected, atol=1e-4, rtol=0)


def test_a_hopfield_sweep_is_the_sign_rule_on_hebbs_weights():
    network = untrained("hopfield", "patterns")
    patterns, state = network.codes("pattern")[1:91], network.codes("pattern")[100].clone()
    settled, weights = network.settle(patterns[None], state[None], np.array([1]))[0], patterns.T @ patterns
    for i, row in enumerate(weights.fill_diagonal_(0)):
        state[i] = (row @ state).sign() or state[i]
    assert settled.equal(state) and not state.equal(network.codes("pattern")[100])


def test_a_rule_needs_its_values_bound_to_the_right_variables():
    network = untrained("rule_memory", "rules")
    rules = [[1, 1], [2, 3], [3, 4], [9, 50], [1, 3], [2, 1], [3, 4], [9, 60]]
    for facts, conclusion in ([[1, 1], [2, 3]], 50), ([[2, 1], [1, 3]], 60):
        problem = associative.posed(np.array(facts + rules), conclusion)
        assert score(network, get_task("rules"), [problem], np.array([[1]])).correct.all()


def test_a_relational_node_hears_the_sum_of_a_message_from_each_other_node():
    network, hidden, edges = untrained("rrn", "pretty_clevr"), torch.randn(1, 4, 32), torch.randn(1, 4, 4, 32)
    own, sent = network.from_ends(hidden[0]).chunk(2, 1)
    messages = [network.message.weight @ (own[0] + sent[j] + edges[0, 0, j]).relu() for j in (1, 2, 3)]
    heard = network.heard(hidden, edges, ~torch.eye(4, dtype=bool)[None])
    torch.testing.assert_close(heard[0, 0], sum(messages) + network.message.bias, atol=1e-4, rtol=0)


@given(seeds, st.integers(6, 16))
def test_two_graphs_counts_the_trees_in_which_the_nodes_are_close(seed, size):
    (problem,) = drawn("two_graphs", size, seed)
    graph, shifts = nx.Graph(problem.edges.tolist()), (0, graph_memory.NAMES)
    close = [nx.shortest_path_length(graph, *(problem.query + shift)) <= graph_memory.REACH for shift in shifts]
    assert nx.is_forest(graph) and problem.answer[0, 0] == 1 + sum(close)


def test_a_read_of_graphs_is_a_mean_of_each_graphs_attention_over_its_own_rows():
    network, rows = untrained("graph_memory", "two_graphs"), torch.randn(1, 2, 16, 24)
    present = torch.arange(16)[:, None] == torch.tensor([3, 7])[:, None, None]
    read = network.read(rows, torch.randn(1, 24), present[None])
    torch.testing.assert_close(read[0], (rows[0, 0, 3] + rows[0, 1, 7]) / 2)


def test_a_picture_has_each_shape_in_its_cell_and_colour():
    (problem,) = drawn("shapes", 1)
    ink = modules.pictures(shown(problem))[0].view(3, 3, 10, 3, 10).sum((2, 4)).flatten(1).T
    assert (ink > 0).tolist() == (problem.edges[:9, :1] == [1, 2, 3]).tolist()


def test_modules_are_composed_in_the_order_of_the_questions_words():
    network, (problem,) = untrained("module_network", "shapes"), drawn("shapes", 3)
    subject, place = (network.attend(network.features(shown(problem)))[0] - 1).sigmoid().T[problem.query - 1]
    for word in problem.edges[9:, 0]:
        place = (4 * network.re_attend[word - 1](4 * place) - 1).sigmoid()
    expected = network.measure(1 - (1 - subject * place).prod()[None])
    torch.testing.assert_close(network.scores(shown(problem), np.array([3]))[0], expected)


def test_a_neurocoders_matrix_is_its_ordered_terms_and_has_as_many_weights_as_the_control():
    network, x = untrained("neurocoder", "in_turn"), torch.randn(1, 16)
    (u,), (v,), (s,) = network.first.terms(x, np.array([4]))
    matrix = u.T @ s[:, 0].diag() @ v
    assert (s.diff(dim=0) < 0).all() and torch.linalg.matrix_rank(matrix) <= 4
    torch.testing.assert_close(network.first(x, np.array([4])), x @ matrix)
    counts = [sum(map(torch.numel, each.parameters())) for each in (network, untrained("perceptron", "in_turn"))]
    assert counts[0] == pytest.approx(counts[1], rel=0.05)


@given(seeds)
def test_karp_luby_is_near_the_exact_chance(seed):
    rng = np.random.default_rng(seed)
    signs, chances = rng.choice([-1.0, 0, 0, 1], (4, 8)), rng.uniform(0.1, 0.9, 8)
    worlds = np.array(list(itertools.product([-1, 1], repeat=8)))
    holds = ((worlds[:, None] == signs) | (signs == 0)).all(2).any(1)
    exact = np.where(worlds > 0, chances, 1 - chances).prod(1) @ holds
    assert counting.karp_luby(signs, chances, rng, 20_000) == pytest.approx(exact, rel=0.03)


def test_a_round_reaches_a_literal_from_its_clauses_and_its_negation_alone():
    network, member = untrained("dnf_network", "dnf"), torch.tensor([[[1.0, 0, 1, 0, 0, 0]]])
    literals, clauses = torch.randn(1, 6, 48), torch.randn(1, 1, 48)

    def reached_from(literal):
        moved = literals + (torch.arange(6) == literal)[:, None]
        before, after = (network.round(member, each, clauses, clauses)[0] for each in (literals, moved))
        return (before != after).any(2)[0].nonzero()[:, 0].tolist()

    assert (reached_from(0), reached_from(4)) == ([0, 1, 2], [4, 5])


@pytest.mark.parametrize("seed", range(5))
def test_the_exact_subgraph_is_as_large_as_any_that_networkx_finds(seed):
    (problem,) = drawn("common_subgraph", 6, seed)
    graph = nx.Graph(problem.edges.tolist())
    first, second = (graph.subgraph(each) for each in nx.connected_components(graph))
    parts = (first.subgraph(nodes) for size in range(1, 7) for nodes in itertools.combinations(first, size))
    common = [each for each in parts if nx.isomorphism.GraphMatcher(second, each).subgraph_is_isomorphic()]
    assert len(problem.answer) == max(len(each) for each in common if nx.is_connected(each))
    start = subgraphs.Partial.empty(problem.edges)
    assert get_task("common_subgraph").is_correct(problem, subgraphs.search(start, subgraphs.by_degree, 10**6))


def test_glsearchs_value_is_the_same_for_the_graphs_either_way_round():
    network, start = (
        untrained("glsearch", "common_subgraph"),
        subgraphs.Partial.empty(drawn("common_subgraph", 8)[0].edges),
    )
    hidden, after = network.embed(start.adjacent), start.after(start.actions())
    values = network.values(hidden, after)
    torch.testing.assert_close(network.values(hidden.flip(0), after[:, ::-1]), values, atol=1e-4, rtol=0)
    assert values.std() > 0


@given(seeds, st.integers(2, 8))
def test_the_least_cost_is_a_shortest_path(seed, size):
    (problem,) = drawn("monsters", size, seed)
    graph, places = nx.DiGraph(), 2 * problem.numbers
    leaps = itertools.combinations(range(size), 2)
    graph.add_weighted_edges_from((i, j, (j - i) * abs(places[i] - places[j]).sum()) for i, j in leaps)
    assert problem.answer[0, 0] == min(alignment.LABELS, 1 + nx.dijkstra_path_length(graph, 0, size - 1))


@pytest.mark.parametrize(("processor", "symmetric"), [("object_mlp", False), ("deep_sets", True), ("gnn", True)])
def test_only_the_perceptron_depends_on_the_order_of_the_objects(processor, symmetric):
    network, objects, steps = untrained(processor, "subset_sum"), torch.randn(1, 5, 10), np.array([2])
    assert network.summary(objects, steps).allclose(network.summary(objects.flip(1), steps), atol=1e-4) == symmetric


def test_the_exhaustive_search_reads_every_subset():
    network, objects = untrained("exhaustive_search", "subset_sum"), torch.randn(4, 10)
    features = []
    for subset in itertools.chain.from_iterable(itertools.combinations(objects, size) for size in range(1, 5)):
        state = None
        for each in subset:
            state = network.cell(each, state)
        features.append(network.each(torch.cat(state)))
    torch.testing.assert_close(network.summary(objects[None], np.array([1]))[0], torch.stack(features).amax(0))
