from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dnc_src import memory
from dnc_src.interface import activate, interface_sizes, split_interface
from dnc_src.memory import Interface, empty_memory, memory_step

REFERENCE = Path(__file__).parents[2] / "shared" / "data" / "memory_steps.npz"


def run(raw, cells, heads, width):
    state = empty_memory(raw.shape[1], cells, width, heads, raw)
    for step in raw:
        state = memory_step(state, activate(split_interface(step, heads, width)))
        yield state


def random_interfaces(seed, steps, heads, width, scale=1.0):
    size = sum(interface_sizes(heads, width))
    return scale * torch.randn(steps, 2, size, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


@pytest.mark.skipif(not REFERENCE.exists(), reason="needs steps computed by an independent DNC")
def test_matches_an_independent_implementation():
    data = {name: torch.from_numpy(array) for name, array in np.load(REFERENCE).items()}
    state = empty_memory(3, 12, 8, 2, data["erase"])._replace(memory=data["initial_memory"])
    for t in range(30):
        fields = (data[name][t] for name in Interface._fields)
        state = memory_step(state, Interface(*(x[:, None] if x.ndim == 1 else x for x in fields)), norm_floor=1e-12)
        for ours, name in (state.write_weights, "write_weights"), (state.read_weights, "read_weights"):
            torch.testing.assert_close(ours, data[name][t], atol=1e-4, rtol=0)
        torch.testing.assert_close(state.reads, data["read_vectors"][t], atol=1e-4, rtol=0)
    torch.testing.assert_close(state.memory, data["final_memory"], atol=1e-4, rtol=0)


def test_gradcheck():
    raw = random_interfaces(0, steps=4, heads=2, width=3).requires_grad_()
    assert torch.autograd.gradcheck(lambda raw: tuple(list(run(raw, 4, 2, 3))[-1]), raw)


def test_allocation_uses_the_exclusive_product():
    weights = memory.allocation_weights(torch.tensor([[0.5, 0.2, 1.0]]))
    torch.testing.assert_close(weights, torch.tensor([[0.5 * 0.2, 0.8, 0.0]]))


def test_allocation_gradient_at_zero_usage():
    usage = torch.zeros(1, 3, requires_grad=True)
    (memory.allocation_weights(usage) * torch.tensor([1.0, 3.0, 9.0])).sum().backward()
    assert usage.grad.tolist() == [[2.0, 0.0, 0.0]]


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
