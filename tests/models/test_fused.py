"""The fused float32 kernels against the plain model in float64."""

import copy
import itertools
import os
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
import torch
from conftest import random_tokens
from hypothesis import given
from hypothesis import strategies as st

from dnc_src.models.architecture import Architecture
from dnc_src.models.dnc import DNC
from dnc_src.models.fused.driver import Driver
from dnc_src.models.fused.slots import slots_of_cells
from dnc_src.models.memory import split_interface
from dnc_src.tasks.tokens import Tokens


def outputs_and_gradients(model, tokens, temperature=1.0):
    model.zero_grad()
    logits = model.advance(model.start(len(tokens.lengths), tokens.lengths, temperature=temperature), tokens)
    direction = torch.randn(logits.shape, generator=torch.Generator().manual_seed(0))
    (logits * direction.to(logits)).sum().backward()
    gradients = {name: parameter.grad for name, parameter in model.named_parameters() if "halting" not in name}
    return {"outputs": logits.detach()} | gradients


def assert_agree(ours, theirs, tolerance=1e-4):
    for name, expected in theirs.items():
        assert (ours[name] - expected).abs().max() <= tolerance * expected.abs().max(), name


@torch.no_grad()
def usage_at_each_step(model, tokens, temperature, marked=None):
    state = model.start(len(tokens.lengths), temperature=temperature)
    assert isinstance(state, Driver)
    for t in range(tokens.lengths.max()):
        step = Tokens(tokens.values[:, [t]], (t < tokens.lengths).astype(int))
        if marked is None:
            model.advance(state, step)
        else:  # with the stalls and noise that training adds
            state.advance(marked[:, [t]], step)
        yield state.weightings()[0]


def assert_fused_matches_plain(model, tokens, temperature=1.0, marked=None):
    """Allocation jumps when two usages cross, so where they tie to rounding, float32 and float64 part ways,
    in plain torch too. The reference follows the fused order, after checking that it is sorted to rounding.
    """
    fused_usage, times = list(usage_at_each_step(model, tokens, temperature, marked)), itertools.count()

    def sort_as_fused_did(usage, dim, stable):
        t = next(times)
        order = torch.argsort(fused_usage[t], dim=dim, stable=stable)
        ascending = usage.gather(dim, order)
        assert (ascending.diff()[t < tokens.lengths] > -1e-5).all()
        return ascending, order

    with patch.object(torch.Tensor, "sort", sort_as_fused_did), patch("dnc_src.models.unroll._LONG", 10**6):
        plain = outputs_and_gradients(copy.deepcopy(model).double(), tokens, temperature)
    assert_agree(outputs_and_gradients(model, tokens, temperature), plain)


def with_biases(architecture, seed=0, **biases):
    model = DNC(architecture, seed)
    fields = split_interface(model.interface_bias.data, architecture.heads, architecture.width)
    for name, value in biases.items():
        getattr(fields, name)[...] = torch.as_tensor(value)
    return model


NEUTRAL = dict.fromkeys(["allocation_gate", "write_gate", "free_gates", "read_modes"], 0.0)


@pytest.mark.parametrize("biases", [{}, NEUTRAL], ids=["start values", "neutral gates"])
@pytest.mark.parametrize(
    ("architecture", "lengths"),
    [
        (Architecture(labels=6, cells=7, width=5, heads=2, units=11), [25]),
        (Architecture(labels=9, cells=1, width=1, heads=2, units=1), [5, 1]),
        (Architecture(labels=16, cells=33, width=50, heads=5, units=20), [30, 9, 17]),
        (Architecture(labels=16, cells=16, width=16, heads=2, units=32), range(3, 40)),
        (Architecture(labels=64, cells=200, width=64, heads=2, units=128), [100, 57]),
    ],
    ids=["odd", "one cell", "five heads", "several groups", "reference"],
)
def test_outputs_and_gradients(architecture, lengths, biases):
    assert_fused_matches_plain(with_biases(architecture, **biases), random_tokens(lengths, architecture.labels))


@pytest.mark.parametrize(
    "biases",
    [
        {"write_gate": 30.0, "allocation_gate": 30.0, "free_gates": -30.0, "erase": 30.0},
        {"write_gate": 30.0, "allocation_gate": -30.0, "erase": 30.0, "write_strength": -30.0},
        {"write_gate": [[30.0], [-30.0], [30.0], [-30.0]], "allocation_gate": [[30.0], [0.0], [-30.0], [0.0]]},
        {"write_gate": 30.0, "allocation_gate": 30.0, "free_gates": 30.0, "read_modes": [15.0, -15.0, 15.0]},
        {"write_gate": 30.0, "allocation_gate": 0.0, "free_gates": -30.0, "read_modes": 0.0},
    ],
    ids=["fills and stops", "wears every cell slowly", "gates flip", "follows links and frees", "overwrites"],
)
@pytest.mark.parametrize("cells", [7, 40])
def test_400_steps_with_saturated_gates_and_full_memory(biases, cells):
    model = with_biases(Architecture(labels=12, cells=cells, width=12, heads=2, units=16), **biases)
    assert_fused_matches_plain(model, random_tokens([400, 400], 12))


@given(st.integers(0, 1000), st.integers(2, 40), st.integers(1, 20), st.sampled_from([0.65, 1.0, 2.0]))
def test_any_size_and_temperature(seed, cells, width, temperature):
    model = with_biases(Architecture(8, cells, width, heads=2, units=1 + seed % 20), seed, **NEUTRAL)
    assert_fused_matches_plain(model, random_tokens([8, 1 + seed % 11], 8, seed), temperature)


@given(
    st.integers(0, 1000), st.integers(2, 90), st.sampled_from([-16.0, -2.0, 6.0]), st.sampled_from([-4.0, 0.0, 16.0])
)
def test_cells_that_share_a_slot_match_cells_that_do_not(seed, cells, write_gate, allocation_gate):
    biases = NEUTRAL | {"write_gate": write_gate, "allocation_gate": allocation_gate}
    model, tokens = with_biases(Architecture(8, cells, 8, 2, 9), seed, **biases), random_tokens([20, 7], 8, seed)
    if write_gate > -16:  # else the memory's gradients are no larger than their rounding
        assert_fused_matches_plain(model, tokens)
    with torch.no_grad():
        fast, plain = (each.advance(each.start(2), tokens) for each in (model, copy.deepcopy(model).double()))
    assert_agree({"outputs": fast}, {"outputs": plain})


@torch.no_grad()
def test_only_the_cells_that_are_written_get_a_slot():
    model = with_biases(Architecture(8, 1000, 8, 2, 9), allocation_gate=30.0, write_gate=30.0, free_gates=-30.0)
    model.advance(state := model.start(2), random_tokens([20, 7], 8))
    assert slots_of_cells(state.tape.sheets[state.latest_rows], 1000).max(1).tolist() == [20, 7]
    assert state.weightings()[1].argmax(1).tolist() == [19, 6]


@pytest.mark.parametrize("backend", ["fused", "plain"])
def test_an_episode_does_not_depend_on_its_batch(backend):
    model = DNC(Architecture(labels=8, cells=20, width=8, heads=2, units=16))
    model.backend = backend
    tokens = random_tokens([30, 4, 17, 9, 22, 30, 1], 8)
    together = outputs_and_gradients(model, tokens)
    alone = [outputs_and_gradients(model, Tokens(tokens.values[[i]], tokens.lengths[[i]])) for i in range(7)]
    torch.testing.assert_close(torch.cat([each["outputs"] for each in alone]), together["outputs"], atol=1e-5, rtol=0)


def test_threads_and_stages_change_nothing_but_rounding():
    model, tokens = DNC(Architecture(8, 20, 8, 2, 16)), random_tokens([20] * 9, 8)
    tokens.values[:, :12, 2] = 0
    whole = outputs_and_gradients(model, tokens)
    model.zero_grad()
    torch.set_num_threads(2)
    try:
        state = model.start(9, np.full(9, 25))
        model.advance(state, Tokens(tokens.values[:, :12], np.full(9, 12)))
        logits = model.advance(state, Tokens(tokens.values[:, 12:], np.full(9, 8)))
        model.advance(state, random_tokens([3] * 9, 8))  # outside the loss
        (logits * torch.randn(logits.shape, generator=torch.Generator().manual_seed(0))).sum().backward()
    finally:
        torch.set_num_threads(1)
    assert_agree({"outputs": logits} | {name: p.grad for name, p in model.named_parameters()}, whole, 1e-5)


def test_two_tapes_alive_at_once_do_not_share_buffers():
    model = DNC(Architecture(8, 20, 8, 2, 16))
    first, second = random_tokens([15, 9], 8, seed=1), random_tokens([15, 9], 8, seed=2)
    losses = [model.advance(model.start(2, tokens.lengths), tokens).square().sum() for tokens in (first, second)]
    (interleaved,) = torch.autograd.grad(losses[0], model.features_to_gates)
    again = model.advance(model.start(2, first.lengths), first).square().sum()
    assert torch.equal(interleaved, torch.autograd.grad(again, model.features_to_gates)[0])


def test_misuse_is_refused_before_the_kernel_runs():
    model, tokens = DNC(Architecture(8, 20, 8, 2, 16)), random_tokens([6, 6], 8)
    with pytest.raises(ValueError, match="ran past"):
        model.advance(model.start(2, np.array([6, 5])), tokens)
    with pytest.raises(ValueError, match="expected 3 sequences"):
        model.advance(model.start(3, np.full(3, 6)), tokens)
    with pytest.raises(ValueError, match="labels from 0 to 8"):
        model.advance(model.start(2, tokens.lengths), random_tokens([6, 6], 99))
    loss = model.advance(model.start(2, tokens.lengths), tokens).sum()
    loss.backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="only once"):
        loss.backward()


def test_without_avx512():
    """Compiled for the oldest processor of this architecture, with half the lanes."""
    check = (
        "from test_fused import *; from dnc_src.models.fused.tiles import LANES; assert LANES == 8;"
        "assert_fused_matches_plain(with_biases(Architecture(8, 21, 9, 2, 11), **NEUTRAL), random_tokens([40, 9], 8))"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", check], env=environment).returncode == 0
