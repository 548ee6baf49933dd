"""The tasks behind the shell's `solve`. networkx is the independent checker."""

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import away_from_the_start
from hypothesis import given
from hypothesis import strategies as st

from dnc_src.equivariant import best_model
from dnc_src.equivariant.model import Equivariant
from dnc_src.equivariant.other_clusters import SHAPES, OtherClusters
from dnc_src.models.episodes import answer_step, plan, prompts
from dnc_src.tasks import get_task
from dnc_src.tasks.tokens import PHASES, PLAN


def drawn(name, seed, count=6):
    task = get_task(name)
    return task, task.sample(task.lessons[-1], count, max(64, task.most_nodes), np.random.default_rng(seed), "uniform")


@given(st.integers(0, 10_000))
def test_paths_are_shortest(seed):
    task, problems = drawn("any_path", seed)
    for each in problems:
        assert len(each.answer) == nx.shortest_path_length(nx.Graph(each.edges.tolist()), *each.query.tolist())
        assert task.is_correct(each, each.answer.tolist())


def test_paths_start_from_length_zero_and_get_long():
    assert {len(each.answer) for each in drawn("any_path_warm_up", 0, 600)[1]} >= {*range(20)}


CUTS = "any_cut", "any_cut_warm_up", "symmetric_cut", "large_cut", "large_cut_warm_up"


@given(st.sampled_from(CUTS), st.integers(0, 10_000))
def test_cuts_are_least(name, seed):
    task, problems = drawn(name, seed)
    for each in problems:
        assert len(each.answer) == nx.edge_connectivity(nx.Graph(each.edges.tolist()))
        assert task.is_correct(each, each.answer.tolist())


@given(st.sampled_from(list(SHAPES)), st.integers(140, 200), st.integers(0, 10_000))
def test_other_clusters_are_cut_between_them(shape, edges, seed):
    task = OtherClusters(shape)
    (each,) = task.sample(task.lesson_with(edges, 2048), 1, 64, np.random.default_rng(seed), "uniform")
    assert len(each.answer) == nx.edge_connectivity(nx.Graph(each.edges.tolist())) <= 3
    assert task.is_correct(each, each.answer.tolist()) and 0.8 * edges < len(each.edges) <= edges


@torch.no_grad()
@pytest.mark.parametrize(("variant", "keeps"), [("timers", True), ("", False)])
def test_a_timer_that_admits_nothing_keeps_its_count_over_a_long_plan(variant, keeps):
    model, (_, problems) = away_from_the_start(Equivariant, 64, variant), drawn("any_path_warm_up", 0, 1)
    units = model.architecture.units
    model.gates[PLAN - len(PHASES), units : 2 * units] = -100
    model.advance(state := model.start(1), prompts(problems, np.array([0])))
    before = state.latest()[0, -units]
    plan(model, state, np.array([300]))
    assert before.abs().max() > 0.01 and torch.allclose(state.latest()[0, -units], before) == keeps


@torch.no_grad()
def test_a_taught_first_label_changes_only_the_second():
    model, (_, problems) = away_from_the_start(Equivariant, 64, "second look"), drawn("any_cut", 0, 1)
    model.advance(state := model.start(1), prompts(problems, np.array([2])))
    step = answer_step(np.zeros((1, 2), int), np.array([True]))
    own = model.advance(model.fork(state), step)
    chosen = own[:, 0].argmax(1).numpy()
    same, other = (model.advance_taught(model.fork(state), step, first) for first in (chosen, chosen % 64 + 1))
    assert torch.equal(own, same) and torch.equal(own[:, 0], other[:, 0])
    assert not torch.allclose(own[:, 1], other[:, 1])


@pytest.mark.parametrize("graph", [nx.barbell_graph(6, 2), nx.Graph(list(nx.karate_club_graph().edges))])
def test_the_best_model_cuts_a_bridge_and_a_leaf(graph):
    assert best_model("mincut").solve(graph).correct
