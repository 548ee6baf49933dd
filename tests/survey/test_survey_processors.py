"""Each processor against its defining equation, written out for one episode; then what all must do alike."""

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from conftest import random_tokens
from torch.testing import assert_close

import dnc_src as dnc
from dnc_src.config.registry import new_network
from dnc_src.models.architecture import Architecture
from dnc_src.models.episodes import answer_loss, answer_step, prompts
from dnc_src.survey import engine, ntm, stm
from dnc_src.survey.graphs import Graphs
from dnc_src.survey.recipes import EXECUTORS, RECURRENT
from dnc_src.survey.study import on_task
from dnc_src.survey.tasks.algorithm import weight_matrix
from dnc_src.tasks import get_task
from dnc_src.tasks.tokens import Tokens

SHAPE = Architecture(labels=10, cells=4, width=6, heads=2, units=8)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def network(name, **changes):
    return new_network(name, Architecture(**vars(SHAPE) | changes))


def problems(task="convex_hull", count=5):
    task = get_task(task)
    return task.sample(task.lessons[-1], count, 10, np.random.default_rng(0), "uniform")


def after_the_prompt(model, some):
    state = model.start(len(some))
    model.advance(state, prompts(some, np.zeros(len(some), int)))
    return state


def test_lstm():
    model, x, h, c = network("lstm"), torch.randn(1, 6), torch.randn(1, 8), torch.randn(1, 8)
    cell = model.cell
    i, f, g, o = (x @ cell.weight_ih.T + h @ cell.weight_hh.T + cell.bias_ih + cell.bias_hh).chunk(4, 1)
    c_new = f.sigmoid() * c + i.sigmoid() * g.tanh()
    assert_close(model.step(x, h, c), (o.sigmoid() * c_new.tanh(), c_new))


def test_attention_lstm_weighs_the_encoders_states():
    model = network("attention_lstm")
    state = after_the_prompt(model, problems(count=1)).state
    hidden, _, context, encoded, *_ = model.step(torch.randn(1, 6), *state)
    scores = torch.cat([model.to_scores((model.to_keys(e) + model.to_query(hidden[0])).tanh()) for e in encoded[0]])
    assert_close(context[0], scores.softmax(0) @ encoded[0])


def test_pointer_network_gives_chances_only_to_labels_that_it_was_shown():
    model, (problem,) = network("pointer"), problems(count=1)
    state = after_the_prompt(model, [problem])
    chances = model.advance(state, answer_step(np.zeros((1, 2), int), np.ones(1, bool))).exp()[0]
    hidden, _, keys, *_ = state.state
    scores = model.to_scores((keys[0, :-1] + model.to_query(hidden)).tanh())  # the last is the blank query
    expected = torch.zeros(2, 11)
    expected[:, [0, *problem.edges[:, 0]]] = scores.exp().view(-1, 2, 2).sum(2).T
    assert_close(chances, expected / expected.sum(1, keepdim=True))


def test_ntm_looks_up_interpolates_shifts_and_sharpens():
    memory, previous, raw = torch.randn(5, 6), torch.randn(5).softmax(0), torch.randn(12)
    key, (strength, gate), shift, sharpness = raw[:6], raw[6:8], raw[8:11].softmax(0), 1 + F.softplus(raw[11])
    content = (F.softplus(strength) * F.cosine_similarity(memory, key[None])).softmax(0)
    gated = gate.sigmoid() * content + (1 - gate.sigmoid()) * previous
    shifted = torch.stack([sum(gated[(i - by) % 5] * shift[by + 1] for by in (-1, 0, 1)) for i in range(5)])
    found = ntm.address(memory[None], previous[None, None], raw[None, None])[0, 0]
    assert_close(found, shifted**sharpness / (shifted**sharpness).sum(), atol=2e-3, rtol=0)  # the cosine has a floor


def test_nutm_mixes_each_heads_programs():
    model, hidden = network("nutm"), torch.randn(1, 8)
    weights, writer = model.program_weights(hidden)[:, 0], 2 * 6 + 12
    by_output = torch.cat([weights[0].expand(writer, 2), weights[1].expand(12, 2)]).T
    matrix = (by_output[..., None] * model.to_interface.weight.view(2, -1, 8)).sum(0)
    assert_close(weights.sum(1), torch.ones(2))
    assert_close(model.interface(hidden), hidden @ matrix.T + (by_output * model.to_interface.bias.view(2, -1)).sum(0))


def test_rmc_slots_attend_to_the_slots_and_the_input():
    model, memory, x = network("rmc"), torch.randn(4, 6), torch.randn(1, 6)
    queries, (keys, values) = model.to_queries(memory), model.to_keys_and_values(torch.cat([memory, x])).chunk(2, 1)
    heads = [(queries[:, h] @ keys[:, h].T / 3**0.5).softmax(1) @ values[:, h] for h in (slice(3), slice(3, 6))]
    assert_close(model.attend(memory[None], x)[0], torch.cat(heads, 1))


def test_stm_attends_by_outer_products():
    queries, keys, values = torch.randn(3, 2, 6)
    expected = [sum((q * k).tanh().outer(v) for k, v in zip(keys, values, strict=True)) for q in queries]
    assert_close(stm.outer_product_attention(queries[None], keys[None], values[None])[0], torch.stack(expected))


def test_entnet_gates_each_slot_by_content_and_key():
    model, slots, x = network("entnet"), torch.randn(4, 6), torch.randn(6)
    for found, h, w in zip(model.step(x[None], slots[None], None)[0][0], slots, model.keys, strict=True):
        new = h + (x @ h + x @ w).sigmoid() * model.activation(
            model.from_slot(h) + model.from_key(w) + model.from_input(x)
        )
        assert_close(found, new / new.norm())


def test_rim_changes_only_the_modules_that_attend_most_to_the_input():
    model, x, hidden, cell = network("rim"), torch.randn(1, 6), torch.randn(1, 4, 8), torch.randn(1, 4, 8)
    key, queries = model.to_key_and_value(x)[0, :16], model.to_query(hidden.transpose(0, 1))[:, 0]
    attention = torch.stack([queries @ key / 4, torch.zeros(4)]).softmax(0)[0]
    for before, after in zip((hidden, cell), model.step(x, hidden, cell), strict=True):
        assert (before != after).any(2)[0].nonzero()[:, 0].tolist() == sorted(attention.topk(2).indices.tolist())


@pytest.mark.parametrize(("variant", "steps"), [("", [3, 6, 9, 12]), ("regular", range(1, 15))])
def test_uniform_writing_uses_its_memory_at_equal_gaps(variant, steps):
    model, task = network("uniform_writing", labels=16, variant=variant), get_task("copy")
    tokens = prompts(task.sample(task.lesson_with(14, 16), 1, 16, np.random.default_rng(0), "uniform"), np.array([0]))
    state, inputs, written = model.start(1).state, model.embed(tokens), []
    for t, due in enumerate(model.schedule(tokens, 4)[0, :14]):
        new = model.step(torch.cat([inputs[:, t], torch.tensor([[due]])], 1), *state)
        written += [t + 1] * (not torch.equal(new[2], state[2]))
        state = new
    assert written == list(steps)


def test_cached_writing_attends_over_the_states_since_the_last_write():
    model, cache, reads = network("cached_writing"), torch.randn(5, 8), torch.randn(12)
    scores = model.to_score((model.to_query(torch.cat([cache[0], reads])) + model.to_keys(cache[:3])).tanh())[:, 0]
    assert_close(model.recollect(cache[None], reads[None], torch.tensor([3]))[0], scores.softmax(0) @ cache[:3])


@pytest.mark.parametrize("name", EXECUTORS)
def test_executors_gather_their_neighbours_messages(name):
    model, (problem,) = network(name), problems("spanning_tree", 1)
    weights, encoded = torch.tensor(weight_matrix(problem)).float().fill_diagonal_(0), torch.randn(problem.nodes, 8)
    found, ends = model.messages(encoded, Graphs.of([problem], encoded)), model.from_ends(encoded)
    for i, row in enumerate(weights):
        near = row.isfinite()
        by_weight = model.from_weight(row[near, None])
        if name == "gat":
            expected = F.leaky_relu(ends[i, 0] + ends[near, 1] + by_weight[:, 0], 0.2).softmax(0) @ ends[near, 2:]
        else:
            gather = {"mpnn_max": torch.amax, "mpnn_mean": torch.mean, "mpnn_sum": torch.sum}[name]
            expected = gather(ends[i, :8] + ends[near, 8:] + by_weight, 0)
        assert_close(found[i], expected)


def test_engines_score_pairs_symmetrically_and_ignore_what_is_masked():
    model, rows = engine.Engine(6, 8, 2), torch.randn(1, 4, 6)
    scores = model.encoder.scores(rows, rows)
    assert_close(scores, scores.mT)
    numbers, masked = torch.tensor([[7, 200, 3, 256], [7, 9, 3, 256]]), torch.tensor([[False, True, False, False]] * 2)
    bits, pointer = model(numbers, masked)
    assert_close(bits[0], bits[1])
    assert pointer.isinf().equal(masked)
    assert engine.value_of(engine.bits_of(torch.arange(257)) - 0.5).tolist() == list(range(257))


@pytest.mark.parametrize("program", ["selection_sort", "merge_sort", "dijkstra", "prim_in_bytes"])
def test_the_shipped_engines_run_each_program(program):
    model = on_task(dnc.load("selection_sort", "learned", processor="nee"), program)
    assert dnc.evaluate(model, 13, episodes=8).tokens[0] > 0.95


@pytest.mark.parametrize("name", RECURRENT)
def test_a_batch_has_the_loss_and_gradients_of_its_episodes_alone(name):
    model, some, planning = network(name), problems(), np.array([0, 3, 1, 7, 3])

    def results(parts):
        loss = sum(answer_loss(model, some[part], planning[part], True, 1.0, None) for part in parts)
        return loss, torch.autograd.grad(loss, list(model.parameters()))

    assert_close(results([slice(5)]), results([slice(i, i + 1) for i in range(5)]), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("name", RECURRENT)
@torch.no_grad()
def test_planning_and_numbers_change_the_answer_and_a_fork_is_independent(name):
    model, some = network(name), problems(count=2)
    ask = answer_step(np.zeros((2, 2), int), np.ones(2, bool))
    state = after_the_prompt(model, some)
    at_once = model.advance(model.fork(state), ask)
    assert_close(model.advance(model.fork(state), ask), at_once)
    model.advance(state, Tokens(np.full((2, 2, 3), (0, 0, 2)), np.array([2, 0])))
    planned = model.advance(state, ask)
    assert [torch.allclose(*pair, atol=1e-6) for pair in zip(planned, at_once, strict=True)] == [False, True]
    moved = [problem._replace(numbers=-problem.numbers) for problem in some]
    assert not torch.allclose(model.advance(after_the_prompt(model, moved), ask), at_once)


@torch.no_grad()
def test_without_numbers_the_dnc_with_numbers_is_the_dnc():
    ours, theirs, tokens = network("dnc_with_numbers"), network("dnc"), random_tokens([9, 4], 10)
    assert_close(ours.advance(ours.start(2), tokens), theirs.advance(theirs.start(2), tokens))


@pytest.mark.parametrize("name", ["pointer", "cached_writing", "dnc_with_numbers"])
def test_they_solve_a_users_graph(name):
    answer = dnc.train("small_paths", 2, profile="smoke", processor=name).solve(nx.path_graph("abcd"), "a", "c")
    assert answer.exact == [("a", "b"), ("b", "c")]
    assert answer.trace.tokens[:7, 2].tolist() == [0, 0, 0, 1, 2, 2, 3]


@pytest.mark.parametrize("name", ["ntm", "rmc"])
def test_they_train_on_the_papers_lessons(name):
    log = dnc.train("shortest_path", 1, profile="smoke", processor=name).log
    assert log.lesson.iloc[-1] == 14
    assert log.beyond_training.notna().any()


@pytest.mark.parametrize(
    ("task", "budget", "processor", "cause"),
    [
        ("tsp", 1, "dnc", "reads only labels"),
        ("reachability", "n", "gat", "the budget 'learned'"),
        ("shortest_path", "learned", "gat", "learns reachability"),
        ("dijkstra", "learned", "nee", "trained on selection_sort"),
        ("copy", "learned", "lstm", "cannot learn its budget"),
    ],
)
def test_a_processor_that_cannot_take_a_task_says_why(task, budget, processor, cause):
    with pytest.raises(dnc.InputError, match=cause):
        dnc.train(task, budget, profile="smoke", processor=processor)


def test_settings_that_a_processor_lacks_are_refused():
    with pytest.raises(dnc.InputError, match="no cells"):
        dnc.evaluate(dnc.train("copy", 0, profile="smoke", processor="rmc"), cells=9)
    with pytest.raises(dnc.InputError, match="its own steps"):
        dnc.evaluate(dnc.train("prim", "learned", profile="smoke", processor="gat"), budget=3, episodes=2)
