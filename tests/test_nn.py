import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from dnc_src import InputError
from dnc_src.nn import DNC


def small(seed=0, **sizes):
    torch.manual_seed(seed)
    return DNC(5, 3, **{"units": 11, "cells": 21, "width": 6, "heads": 2} | sizes)


def results(layer, inputs, lengths, cuts=()):
    """Outputs, the last state, and the gradients of a loss on both. Every sequence is longer than the last cut."""
    inputs, state, outputs = inputs.to(layer.gates).requires_grad_(), None, []
    for first, end in zip((0, *cuts), (*cuts, None), strict=True):
        output, state = layer(inputs[:, first:end], state, None if end else lengths - first)
        outputs.append(output)
    values = [torch.cat(outputs, 1), state.hidden, state.lstm_cell, *state.memory]
    loss = sum((each + 1).sin().sum() for each in values)
    values[3:-1] = [each.flatten(1).sort().values for each in values[3:-1]]  # rounding orders cells that tie
    return [*values, *torch.autograd.grad(loss, [inputs, *layer.parameters()])]


@settings(max_examples=8)
@given(st.lists(st.integers(6, 12), min_size=1, max_size=20), st.sampled_from([(), (3,), (1, 5)]), st.integers(0, 99))
def test_the_kernels_match_the_plain_equations_also_across_calls(lengths, cuts, seed):
    layer, lengths = small(seed), torch.tensor(lengths)
    inputs = torch.randn(len(lengths), 12, 5)
    exact, fast = results(copy.deepcopy(layer).double(), inputs, lengths), results(layer, inputs, lengths, cuts)
    for expected, found in zip(exact, fast, strict=True):
        assert (found - expected).abs().max() <= 1e-4 * expected.abs().max()


def test_padding_changes_nothing_and_gives_zeros():
    layer, inputs = small(), torch.randn(2, 7, 5)
    inputs[1, 4:] = torch.nan
    (outputs, state), (alone, own_state) = layer(inputs, lengths=[7, 4]), layer(inputs[1:, :4])
    torch.testing.assert_close(outputs[1:], torch.cat([alone, torch.zeros(1, 3, 3)], 1))
    torch.testing.assert_close(state.memory.links[1:], own_state.memory.links)


def test_a_frozen_layer_passes_gradients_to_its_state_and_leaves_it_unchanged():
    layer, inputs = small().requires_grad_(False), torch.randn(2, 4, 5)
    _, state = layer(inputs)
    before = state.memory.memory.requires_grad_().detach().clone()
    gradients = []
    for layer.fused in True, False:
        gradients += torch.autograd.grad(layer(inputs, state)[0].sum(), state.memory.memory)
    torch.testing.assert_close(*(each.sum(1) for each in gradients))  # rounding orders cells that tie
    assert gradients[0].any() and state.memory.memory.equal(before)


def test_it_trains_with_a_detached_state_and_loads_from_a_state_dict():
    layer, inputs, state, losses = small(), torch.randn(4, 6, 5), None, []
    optimiser = torch.optim.RMSprop(layer.parameters(), 0.003)
    for _ in range(40):
        outputs, state = layer(inputs, state and state.detach())
        optimiser.zero_grad()
        losses.append((outputs - inputs[..., :3]).square().mean())
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0] / 2
    (other := small(1)).load_state_dict(layer.state_dict())
    assert other(inputs)[0].equal(layer(inputs)[0])


@pytest.mark.parametrize(
    ("shape", "lengths", "cause"),
    [((2, 4), None, "shape"), ((2, 4, 6), None, "shape"), ((2, 0, 5), None, "empty")]
    + [((2, 4, 5), lengths, "lengths") for lengths in ([4], [4, 5], [0, 4], [1.5, 2])],
)
def test_bad_input_is_refused(shape, lengths, cause):
    with pytest.raises(InputError, match=cause):
        small()(torch.zeros(shape), lengths=lengths)


def test_the_state_of_another_batch_is_refused():
    layer = small()
    with pytest.raises(InputError, match="batch of 3"):
        layer(torch.zeros(3, 2, 5), layer(torch.zeros(2, 2, 5))[1])
