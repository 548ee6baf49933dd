"""A description that goes straight into memory."""

import copy

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import away_from_the_start
from hypothesis import given
from hypothesis import strategies as st
from test_fused import assert_agree, outputs_and_gradients

import dnc_src as dnc
from dnc_src.equivariant.model import Equivariant
from dnc_src.models.episodes import answer_step, prompts
from dnc_src.tasks import Problem
from dnc_src.tasks.tokens import ANSWER

LABELS = 20


def graphs(seed, sizes=(12, 5, 25)):
    rng = np.random.default_rng(seed)
    edges = [np.array([1 + rng.choice(LABELS, 2, replace=False) for _ in range(size)]) for size in sizes]
    return [Problem(each, np.zeros(2, int), each[:1], LABELS) for each in edges]


@pytest.fixture(scope="module")
def model():
    return away_from_the_start(Equivariant, LABELS, "given edges")


@pytest.mark.parametrize("seed", range(3))
def test_fused_matches_plain(seed):
    model, tokens = away_from_the_start(Equivariant, LABELS, "given edges"), prompts(graphs(seed), np.array([3, 6, 2]))
    tokens.values[range(3), tokens.lengths - 1, 2] = ANSWER
    assert_agree(outputs_and_gradients(model, tokens), outputs_and_gradients(copy.deepcopy(model).double(), tokens))


@torch.no_grad()
@pytest.mark.parametrize("backend", ["fused", "plain"])
@pytest.mark.parametrize("cells", [30, 8])
def test_each_edge_has_a_cell_and_one_cell_stays_empty(model, monkeypatch, backend, cells):
    monkeypatch.setattr(model, "backend", backend)
    problems, state = graphs(0), model.start(3, cells=cells)
    tokens = prompts(problems, np.zeros(3, int))
    model.advance(state, tokens._replace(lengths=tokens.lengths - 1))  # without the query
    for memory, problem in zip(state.contents(), problems, strict=True):
        stored = [set((cell.nonzero()[:, 0] + 1).tolist()) for cell in memory]
        edges = list(map(set, problem.edges.tolist()))[: cells - 1]
        assert stored == edges + [set()] * (cells - len(edges))


@torch.no_grad()
@given(seed=st.integers(0, 1000))
def test_renaming_the_nodes_renames_the_scores(model, seed):
    def logits(problems):
        model.advance(state := model.start(3), prompts(problems, np.full(3, 2)))
        return model.advance(state, answer_step(np.zeros((3, 2), int), np.ones(3, bool)))

    problems, names = graphs(seed), np.append(0, 1 + np.random.default_rng(seed).permutation(LABELS))
    renamed = logits([each._replace(edges=names[each.edges]) for each in problems])
    assert torch.allclose(renamed[..., names], logits(problems), atol=1e-3)


def test_a_shipped_model_cuts_two_large_clusters_and_its_trace_finds_each_edge():
    graph = nx.disjoint_union(*(nx.random_regular_graph(6, 60, seed) for seed in range(2)))
    graph.add_edges_from([(0, 60), (1, 61)])
    answer = dnc.load("large_cut", processor="equivariant").solve(graph)
    assert answer.correct
    assert (answer.trace.per_edge(answer.trace.write_weights[: graph.size()]) == np.eye(graph.size())).all()
