from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import away_from_the_start, random_tokens
from hypothesis import given
from hypothesis import strategies as st
from test_fused import assert_fused_matches_plain

import dnc_src as dnc
from dnc_src.models.tied.dnc import SharedDNC, TiedDNC
from dnc_src.tasks import Problem
from dnc_src.tasks.tokens import ANSWER, BLANK, DESCRIBE, QUERY


@pytest.mark.parametrize("kind", [SharedDNC, TiedDNC])
def test_fused_matches_plain(kind):
    assert_fused_matches_plain(away_from_the_start(kind, 16), random_tokens([12, 5, 9], 16))


@pytest.mark.parametrize("cells", [30, 9], ids=["room to spare", "overflowing"])
@pytest.mark.parametrize("seed", range(3))
def test_passing_over_the_empty_parts_of_memory_changes_nothing(seed, cells):
    """An edge puts two of 64 labels into a new cell. The query puts its own into all cells, even those not in use."""
    model, tokens = away_from_the_start(TiedDNC, 64, "fixed writes", seed), random_tokens([22, 9, 22], 64, seed)
    model.architecture, bias = replace(model.architecture, cells=cells), model.start_values()[1]
    bias.allocation_gate[QUERY] = bias.write_gate[QUERY] = 0
    tokens.values[:, :-4, 2] = np.where(np.arange(18) == 3, QUERY, DESCRIBE)
    tokens.values[:, -4:] = BLANK, BLANK, ANSWER
    assert_fused_matches_plain(model, tokens)
    model.advance(state := model.start(3, tokens.lengths), tokens)
    assert 0 < state.contents().count_nonzero() < state.contents().numel() / 4


@torch.no_grad()
@pytest.mark.parametrize("kind", [SharedDNC, TiedDNC])
@pytest.mark.parametrize("variant", ["", "no links"])
def test_the_tied_model_is_a_dense_dnc(kind, variant):
    tied, tokens = away_from_the_start(kind, 16, variant), random_tokens([12, 5], 16)
    ours, dense = (each.advance(each.start(2), tokens) for each in (tied, tied.as_dnc()))
    torch.testing.assert_close(ours, dense, atol=1e-3, rtol=1e-3)


def test_a_shipped_model_written_out_as_a_dense_dnc_gives_the_same_answers():
    model = dnc.load("shortest_path", 10)
    tied = dnc.evaluate(model, 75, episodes=32, keep_outcomes=True).outcomes[0]
    model.network = model.network.as_dnc()
    assert tied.mean() > 0.5
    assert (dnc.evaluate(model, 75, episodes=32, keep_outcomes=True).outcomes[0] == tied).all()


@torch.no_grad()
@given(st.integers(17, 99), st.integers(0, 99))
def test_labels_that_are_never_shown_change_nothing(labels, seed):
    small, tokens = away_from_the_start(TiedDNC, 16, seed=seed), random_tokens([6], 16, seed)
    large = small.fitting([Problem(np.array([[1, labels]]), np.zeros(2, int), np.empty((0, 2)), 2)])
    few, many = (each.advance(each.start(1), tokens) for each in (small, large))
    torch.testing.assert_close(many, torch.nn.functional.pad(few, (0, labels - 16)), atol=1e-3, rtol=1e-3)


def test_writes_that_were_fixed_are_set_free_at_their_start_values():
    held, freed = away_from_the_start(TiedDNC, 16, "fixed writes"), away_from_the_start(TiedDNC, 16, seed=1)
    freed.load_state_dict(held.state_dict())
    learned = held.free_interface.bool()
    assert held.interface[~learned].any() and not freed.interface[~learned].any()
    assert freed.interface[learned].equal(held.interface[learned])
