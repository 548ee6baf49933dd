"""The step of a per-label controller in plain torch. A cell, a key and a read each have one entry for each label.

With all `Switches` off, it is the DNC's step.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dnc_src.models.memory import NORM_FLOOR, MemoryState, activate, memory_step, split_interface
from dnc_src.models.unroll import State, clip_gradient
from dnc_src.tasks.tokens import PHASES, QUERY

LABEL_BLOCK = 16  # labels are padded to whole vectors on any processor
SHOWN = 4  # a label's view starts with: is it first or second in the input, and was it first or second in the query?
DEAD_ZONE = 1.0  # of the write vector: a label that is not written gets exactly zero, however many labels there are
STALLED = len(PHASES)  # added to the phase of a step whose reads are withheld: the view keeps the previous ones
NOISY, NOISE_PERIOD = 2 * STALLED, 4096  # this times a place in `NOISE` is added to the phase of a step with noisy keys
PAIR_OFFSET = 577  # between the places of pairs of heads
SMALLEST_PEAK = 1e-3
SMALLEST_WEIGHT, LOG_SCALE = 1e-15, 0.15

NOISE = np.random.default_rng(0).standard_normal(NOISE_PERIOD, np.float32)


class Layer(NamedTuple):
    """The same map for every label, from its own view and from a summary of all labels' views."""

    own: Tensor  # (view, outputs)
    shared: Tensor  # (view + phases, outputs + scalars)


class Switches(NamedTuple):
    """Ways in which a model may depart from the DNC's equations."""

    max_pooling: bool = False
    scaled_reads: bool = False
    relative_reads: bool = False
    strength_by_norm: bool = False
    dead_zone: bool = False
    squashed_keys: bool = False
    last_cell_as_reference: bool = False  # for reads, and not the emptiest; the last often holds some edge


class Weights(NamedTuple):
    gates: Layer
    interface: Layer
    gains: Tensor  # (view, 1), already in the layers; the kernels pass over each entry where it is 0
    heads: int
    switches: Switches
    step_clip: float
    noise: Tensor  # `NOISE`, on the device
    labels: int  # padded
    links: bool

    def with_matrices(self, new: Callable[[Tensor], Tensor]) -> Self:
        """For a trial of the kernel: few labels, and links, without which it relies on the read modes' start values."""
        seen = F.pad(self.gains != 0, (0, 0, 0, len(PHASES)), value=True)
        gates, interface = (Layer(*(new(m) * seen[: len(m)] for m in layer)) for layer in (self.gates, self.interface))
        past_the_dead_zone = 1 + 7 * (torch.arange(interface.own.shape[1]) == self.heads + 2)  # the write vector
        interface = interface._replace(own=interface.own * past_the_dead_zone)
        return self._replace(gates=gates, interface=interface, labels=LABEL_BLOCK, links=True)


def apply_layer(layer: Layer, views: Tensor, phase: Tensor, max_pooling: bool) -> tuple[Tensor, Tensor]:
    """From views (batch, view, labels): outputs for each label, and scalars that belong to none.

    A layer may be a stack of several models' matrices. Each model then has an equal run of the batch.
    """
    *models, _, outputs = layer.own.shape
    phases = phase[:, None] == torch.arange(len(PHASES), device=phase.device)
    summary = torch.cat([views.amax(2) if max_pooling else views.mean(2), phases.to(views)], 1)
    shared = (summary.unflatten(0, (*models, -1)) @ layer.shared).flatten(0, -2)
    own = (layer.own.mT.unsqueeze(-3) @ views.unflatten(0, (*models, -1))).flatten(0, -3)
    return own + shared[:, :outputs, None], shared[:, outputs:]


def view_of_reads(memory: MemoryState, on: Switches) -> Tensor:
    """Each read, then its relative form or zeros. That is on a log scale, over the weight of the emptiest cell.

    Neither it nor a read that is scaled by its largest entry depends on how many other edges share the read weights.
    """
    peak = memory.reads.abs().amax(2, keepdim=True).clamp(min=SMALLEST_PEAK) if on.scaled_reads else 1
    if not on.relative_reads:
        return torch.cat([memory.reads / peak, torch.zeros_like(memory.reads)], 1)
    if on.last_cell_as_reference:
        reference = memory.read_weights[..., -1:]
    else:
        emptiest = memory.memory.detach().square().sum(2).argmin(1)[:, None, None]
        reference = memory.read_weights.gather(2, emptiest.expand(-1, memory.reads.shape[1], 1))
    return torch.cat([memory.reads / peak, LOG_SCALE * (memory.reads / (reference + SMALLEST_WEIGHT)).asinh()], 1)


def key_noise(weights: Weights, places: Tensor, labels: int) -> Tensor:
    """(batch, heads, labels), and zero where the place is."""
    pairs, offsets = torch.arange(weights.heads, device=places.device) // 2, torch.arange(labels, device=places.device)
    places = places[:, None, None]
    return weights.noise[(places + PAIR_OFFSET * pairs[:, None] + offsets) % NOISE_PERIOD] * (places > 0)


def per_label_step(weights: Weights, state: State, token: Tensor, temperature: float) -> State:
    """`state.hidden` holds each label's view: what it was shown, its entries of the reads, and its LSTM's output."""
    heads, on, labels, phase = weights.heads, weights.switches, state.hidden.shape[2], token[:, 2] % STALLED
    _, query, reads, hidden = state.hidden.split([2, 2, 2 * heads, state.lstm_cell.shape[1]], 1)
    bits = (token[:, :2, None] == torch.arange(1, labels + 1, device=token.device)).to(hidden)
    shown = torch.cat([bits, torch.where(phase[:, None, None] == QUERY, bits, query)], 1)

    gates, _ = apply_layer(weights.gates, torch.cat([shown, reads, hidden], 1), phase, on.max_pooling)
    forget, admit, emit, candidate = clip_gradient(gates, weights.step_clip).chunk(4, 1)
    lstm_cell = forget.sigmoid() * state.lstm_cell + admit.sigmoid() * candidate.tanh()
    hidden = emit.sigmoid() * lstm_cell.tanh()

    vectors, scalars = apply_layer(weights.interface, torch.cat([shown, reads, hidden], 1), phase, on.max_pooling)
    raw = clip_gradient(torch.cat([vectors.flatten(1), scalars], 1), weights.step_clip)
    ask = activate(split_interface(raw, heads, labels))
    if on.dead_zone:
        ask = ask._replace(write_vector=F.softshrink(ask.write_vector, DEAD_ZONE))
    if on.squashed_keys:
        ask = ask._replace(read_keys=(ask.read_keys + key_noise(weights, token[:, 2] // NOISY, labels)).sigmoid())
    if on.strength_by_norm:  # a key that names many labels matches each as well as one that names few
        read_norms, write_norm = ((x.square().sum(-1) + NORM_FLOOR).sqrt() for x in (ask.read_keys, ask.write_key))
        ask = ask._replace(
            read_strengths=ask.read_strengths * read_norms, write_strength=ask.write_strength * write_norm[:, None]
        )
    memory = memory_step(state.memory, ask, temperature)
    reads = torch.where(token[:, 2, None, None] % NOISY >= STALLED, reads, view_of_reads(memory, on))
    return State(torch.cat([shown, reads, hidden], 1), lstm_cell, memory)


def per_label_features(state: State) -> Tensor:
    return torch.cat([state.hidden, state.lstm_cell], 1)
