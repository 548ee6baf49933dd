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
from dnc_src.models.episodes import answer_step, prompts
from dnc_src.tasks import get_task


def drawn(name, seed, count=6):
    task = get_task(name)
    return task, task.sample(task.lessons[0], count, 64, np.random.default_rng(seed), "uniform")


@given(st.integers(0, 10_000))
def test_paths_are_shortest(seed):
    task, problems = drawn("any_path", seed)
    for each in problems:
        assert len(each.answer) == nx.shortest_path_length(nx.Graph(each.edges.tolist()), *each.query.tolist())
        assert task.is_correct(each, each.answer.tolist())


def test_paths_start_from_length_zero_and_get_long():
    assert {len(each.answer) for each in drawn("any_path", 0, 600)[1]} >= {*range(20)}


@given(st.integers(0, 10_000))
def test_cuts_are_least(seed):
    task, problems = drawn("any_cut", seed)
    for each in problems:
        assert len(each.answer) == nx.edge_connectivity(nx.Graph(each.edges.tolist()))
        assert task.is_correct(each, each.answer.tolist())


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
