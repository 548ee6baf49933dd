import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dnc_src.models import memory
from dnc_src.models.memory import Interface, activate, empty_memory, interface_sizes, memory_step, split_interface


def run(raw, cells, heads, width):
    state = empty_memory(raw.shape[1], cells, width, heads, raw)
    for step in raw:
        state = memory_step(state, activate(split_interface(step, heads, width)))
        yield state


def random_interfaces(seed, steps, heads, width, scale=1.0):
    size = sum(interface_sizes(heads, width))
    return scale * torch.randn(steps, 2, size, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def by_the_book(asks, cells, heads, width):
    """The equations of Graves et al. (2016), an entry at a time and with none of the package's code."""
    every = range(cells)
    stored, links, read = np.zeros((cells, width)), np.zeros((cells, cells)), np.zeros((heads, cells))
    usage, precedence, written = np.zeros((3, cells))

    def lookup(key, strength):
        scores = [
            math.exp(strength * (key @ row) / math.sqrt((key @ key + 0.01) * (row @ row + 0.01))) for row in stored
        ]
        return np.array(scores) / sum(scores)

    for ask in asks:
        for i in every:
            kept = math.prod(1 - ask.free_gates[h] * read[h, i] for h in range(heads))
            usage[i] = (usage[i] + written[i] - usage[i] * written[i]) * kept
        free = sorted(every, key=lambda i: usage[i])
        allocated = np.array([(1 - usage[i]) * math.prod(usage[j] for j in free[: free.index(i)]) for i in every])
        gate = ask.allocation_gate[0]
        written = ask.write_gate[0] * (gate * allocated + (1 - gate) * lookup(ask.write_key, ask.write_strength[0]))
        for i in every:
            stored[i] = stored[i] * (1 - written[i] * ask.erase) + written[i] * ask.write_vector
            for j in every:
                links[i, j] = 0 if i == j else (1 - written[i] - written[j]) * links[i, j] + written[i] * precedence[j]
        precedence = (1 - written.sum()) * precedence + written
        for h, (backward, content, forward) in enumerate(ask.read_modes):
            by_links = [
                sum((backward * links[j, i] + forward * links[i, j]) * read[h, j] for j in every) for i in every
            ]
            read[h] = by_links + content * lookup(ask.read_keys[h], ask.read_strengths[h])
        yield stored, usage, links, precedence, written, read, read @ stored


@pytest.mark.parametrize("seed", range(3))
def test_matches_an_independent_implementation(seed):
    raw = random_interfaces(seed, steps=30, heads=2, width=4)
    asks = (Interface(*(x.numpy() for x in activate(split_interface(step[0], 2, 4)))) for step in raw)
    for state, expected in zip(run(raw, 7, 2, 4), by_the_book(asks, 7, 2, 4), strict=True):
        for ours, theirs in zip(state, expected, strict=True):
            np.testing.assert_allclose(ours[0], theirs, atol=1e-9)


def test_gradcheck():
    raw = random_interfaces(0, steps=4, heads=2, width=3).requires_grad_()
    assert torch.autograd.gradcheck(lambda raw: tuple(list(run(raw, 4, 2, 3))[-1]), raw)


def test_allocation_uses_the_exclusive_product():
    weights = memory.allocation_weights(torch.tensor([[0.5, 0.2, 1.0]]))
    torch.testing.assert_close(weights, torch.tensor([[0.5 * 0.2, 0.8, 0.0]]))


def test_allocation_gradient_at_zero_usage():
    usage = torch.zeros(1, 3, requires_grad=True)
    (memory.allocation_weights(usage) * torch.tensor([1.0, 3.0, 9.0])).sum().backward()
    torch.testing.assert_close(usage.grad, torch.tensor([[2.0, 0.0, 0.0]]))


def test_links_replay_the_order_of_writing():
    links, precedence, cell = torch.zeros(1, 3, 3), torch.zeros(1, 3), torch.eye(3)[:, None]
    for written in 2, 0, 1:
        links, precedence = memory.update_links(links, precedence, cell[written])
    backward, forward = torch.eye(3)[[0, 2], None, None]
    assert memory.mix_read_weights(links, cell[0][None], 0, forward).argmax() == 1
    assert memory.mix_read_weights(links, cell[0][None], 0, backward).argmax() == 2


def test_a_free_gate_releases_what_was_read():
    usage = memory.update_usage(torch.ones(1, 2), torch.zeros(1, 2), torch.tensor([[[1.0, 0.0]]]), torch.ones(1, 1))
    assert usage.tolist() == [[0.0, 1.0]]


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(1, 3), st.sampled_from([1.0, 20.0]))
def test_weightings_stay_within_the_simplex(seed, cells, heads, scale):
    for state in run(random_interfaces(seed, 12, heads, 4, scale), cells, heads, 4):
        usage = state.usage[..., None]
        for rows in state.write_weights, state.read_weights, state.precedence, state.links, state.links.mT, usage:
            assert rows.min() >= -1e-12
            assert rows.sum(-1).max() <= 1 + 1e-12
        assert not state.links.diagonal(dim1=1, dim2=2).any()
