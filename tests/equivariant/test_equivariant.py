"""The equivariant model: its symmetry, its kernels, and what it adds to training and measuring."""

import copy

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import away_from_the_start, random_tokens
from hypothesis import given
from hypothesis import strategies as st
from test_fused import assert_fused_matches_plain

import dnc_src as dnc
from dnc_src.equivariant.disturbances import disturbed, stalls
from dnc_src.equivariant.halting import stopping_chances
from dnc_src.equivariant.model import Equivariant
from dnc_src.evaluation import accuracy as evaluation
from dnc_src.models.architecture import Architecture
from dnc_src.models.episodes import answer_loss, answer_step, plan, prompts
from dnc_src.tasks import get_task
from dnc_src.tasks.tokens import PLAN, Tokens

PATHS = get_task("shortest_path")


def perturbed(variant="", seed=0):
    return away_from_the_start(Equivariant, 20, variant, seed)


def smoke(budget, task="shortest_path"):
    return dnc.train(task, budget, profile="smoke", processor="equivariant")


@pytest.mark.parametrize("variant", ["", *sorted({*Equivariant.variants} - {"second look", "given edges"})])
def test_fused_matches_plain(variant):
    model, tokens = perturbed(variant), random_tokens([12, 5, 9], 20)
    tokens.values[0, 2:10, 2] = PLAN  # enough for a stall
    assert_fused_matches_plain(model, tokens, marked=disturbed(tokens, model.architecture))


@pytest.mark.parametrize("last_cell", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_fused_matches_plain_on_a_nearly_full_memory(seed, last_cell):
    model, tokens = perturbed(seed=seed), random_tokens([25, 5], 20)
    model.switches = model.switches._replace(last_cell_as_reference=last_cell)
    assert_fused_matches_plain(model, tokens, marked=disturbed(tokens, model.architecture))


@torch.no_grad()
def test_a_path_does_not_depend_on_the_order_that_rounding_gives_to_empty_cells():
    """In float64, this seed stores an edge in the last cell."""
    network = dnc.load("shortest_path", "learned", 9, processor="equivariant").network
    problems = PATHS.sample(PATHS.lesson_with(72, 32), 4, 32, np.random.default_rng(0), "length_first")
    logits = []
    for each in network, copy.deepcopy(network).double():
        each.advance(state := each.start(4), prompts(problems, np.full(4, 10)))
        logits.append(each.advance(state, answer_step(np.zeros((4, 2), int), np.ones(4, bool))).float())
    assert state.contents()[:, -1].norm(dim=1).min() > 1
    assert (logits[0] - logits[1]).abs().max() < 0.01 * logits[1].abs().max()


@torch.no_grad()
def test_a_second_look_takes_the_second_label_from_a_step_that_is_shown_the_first():
    twice, once = perturbed("second look"), perturbed()
    once.switches = twice.switches
    running, blank = np.array([True, False, True]), np.zeros((3, 2), int)
    states = twice.start(3), once.start(3)
    tokens = random_tokens([12, 5, 9], 20)
    tokens.values[..., 2] %= 3
    for model, state in zip((twice, once), states, strict=True):
        model.advance(state, tokens)
    first, shown = once.advance(states[1], answer_step(blank, running))[:, 0], blank.copy()
    shown[running, 0] = first.argmax(1)
    second = once.advance(states[1], answer_step(shown, running))[:, 1]
    assert twice.advance(states[0], answer_step(blank, running)).equal(torch.stack([first, second], 1))


def test_the_progressive_gradient_is_the_same_fused_and_plain_and_not_the_whole_one():
    def gradient(backend, progressive):
        model, rng = perturbed("no noise, no stalls"), np.random.default_rng(0)
        model.backend, problems = backend, PATHS.sample(PATHS.lessons[0], 4, 20, rng, "uniform")
        answer_loss(model, problems, np.full(4, 6), True, 1.0, rng, progressive).backward()
        return model.gates.grad

    fused = gradient("fused", True)
    assert (fused - gradient("plain", True)).norm() < 1e-3 * fused.norm()
    assert (fused - gradient("fused", False)).norm() > 1e-2 * fused.norm()


@torch.no_grad()
@given(st.permutations(range(1, 21)), st.integers(0, 99))
def test_renaming_the_labels_renames_the_output(names, seed):
    model, tokens, rename = perturbed(seed=seed), random_tokens([6], 20, seed), np.array([0, *names])
    renamed = Tokens(np.dstack([rename[tokens.values[..., :2]], tokens.values[..., 2]]), tokens.lengths)
    first, second = (model.advance(model.start(1), each) for each in (tokens, renamed))
    torch.testing.assert_close(second[..., rename], first, atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_a_pair_of_reads_shows_that_a_label_touches_the_key_and_not_how_often():
    model = Equivariant(Architecture(16, 20, 16, 2, 4, write_bias=-20, variant="no noise"))
    model.interface.zero_()
    own, bias = model.start_values()
    own.read_keys[:2], bias.read_keys[:] = 40, -20  # the key is what is shown
    bias.allocation_gate[:] = 30  # a cell holds its own edge and no trace of others
    edges = [(1, 3), (2, 3), (1, 4), (4, 5), (5, 6)]
    state = model.start(1)
    model.advance(state, Tokens.of([np.array([*((a, b, 0) for a, b in edges), (1, 2, PLAN)])]))
    twice, once, never = model.halting_views(state)[0, 2:5, 6].tolist()
    assert twice == pytest.approx(once, rel=0.01)
    assert once > 100 * abs(never)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=5), st.integers(0, 99))
def test_stalls_fall_in_planning_and_leave_four_live_steps(steps, seed):
    rng, steps = np.random.default_rng(seed), np.array(steps)
    tokens = prompts(PATHS.sample(PATHS.lessons[0], len(steps), 20, rng, "uniform"), steps)
    stalled = stalls(tokens, rng)
    assert (tokens.real & (tokens.values[..., 2] == PLAN))[stalled].all()
    assert (steps - stalled.sum(1) >= np.minimum(steps, 4)).all()


@given(st.lists(st.floats(-30, 30), min_size=2, max_size=9))
def test_stopping_chances_are_a_distribution(log_odds):
    chances = stopping_chances(torch.tensor(log_odds)[:, None])[:, 0]
    assert float(chances.sum()) == pytest.approx(1, abs=1e-5)
    assert float(chances[0]) == pytest.approx(float(torch.tensor(log_odds[0]).sigmoid()), abs=1e-5)


def test_learning_a_budget_changes_only_the_halting_unit():
    model = smoke("learned")
    before = model.start.network.state_dict()
    changed = {name for name, x in model.network.state_dict().items() if not torch.equal(x, before[name])}
    assert changed
    assert all(name.startswith("halting_unit") for name in changed)


def test_learned_steps_are_measured_beside_fixed_ones_and_recalled(monkeypatch):
    model = smoke("learned")
    fresh = dnc.evaluate(model, 20, budget=[3, "learned"], episodes=6, keep_outcomes=True)
    monkeypatch.setattr(evaluation, "score", None)
    recalled = dnc.evaluate(model, 20, episodes=6, keep_outcomes=True)
    assert fresh.steps[0] == 3
    assert 1 <= fresh.planned[1].min() <= fresh.planned[1].max() <= 20 + 30
    assert (recalled.planned[0] == fresh.planned[1]).all()


def test_only_a_model_that_learned_its_budget_may_run_with_it():
    with pytest.raises(dnc.InputError, match="not learned when to stop"):
        dnc.evaluate(smoke(3), budget="learned")
    with pytest.raises(dnc.InputError, match="cannot learn its budget"):
        dnc.train("shortest_path", "learned", profile="smoke")


def test_the_shipped_model_solves_a_graph_with_more_nodes_than_it_had_labels():
    model, grid = dnc.load("shortest_path", "learned", processor="equivariant"), nx.grid_2d_graph(12, 12)
    near, far = model.solve(grid, (5, 5), (6, 7)), model.solve(grid, (0, 0), (5, 6))
    assert near.correct and far.correct
    assert (near.trace.tokens[:, 2] == PLAN).sum() < (far.trace.tokens[:, 2] == PLAN).sum()


@torch.no_grad()
def test_a_state_shows_the_same_latest_features_fused_and_plain():
    def latest(backend):
        model = perturbed()
        model.backend = backend
        state = model.start(2)
        model.advance(state, random_tokens([5, 3], 20))
        plan(model, state, np.array([0, 2]))
        return state.latest()

    torch.testing.assert_close(latest("fused"), latest("plain"), atol=1e-3, rtol=1e-3)
