"""The DNC's memory (Graves et al. 2016) in plain torch: one function per mechanism."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

# Added to squared norms in the cosine, so that an empty cell matches no key.
NORM_FLOOR = 0.01
# Steeper than Graves's 1 + softplus(x), so that lookups can be sharp early in training.
STRENGTH_GAIN = 8.0
_TINY = 1e-20  # gives a logarithm to a usage of zero, or one that rounds below it


class Interface(NamedTuple):
    """What the controller asks of the memory in one step, after activation."""

    read_keys: Tensor  # (batch, heads, width)
    write_key: Tensor  # (batch, width)
    erase: Tensor  # (batch, width)
    write_vector: Tensor  # (batch, width)
    read_strengths: Tensor  # (batch, heads)
    write_strength: Tensor  # (batch, 1)
    free_gates: Tensor  # (batch, heads)
    allocation_gate: Tensor  # (batch, 1)
    write_gate: Tensor  # (batch, 1)
    read_modes: Tensor  # (batch, heads, 3): backward, content, forward


def interface_sizes(heads: int, width: int) -> list[int]:
    """The length of each field of `Interface`."""
    return [heads * width, width, width, width, heads, 1, heads, 1, 1, 3 * heads]


def split_interface(raw: Tensor, heads: int, width: int) -> Interface:
    """Views of the controller's raw output, before activation."""
    parts = Interface(*raw.split(interface_sizes(heads, width), -1))
    return parts._replace(
        read_keys=parts.read_keys.unflatten(-1, (heads, width)), read_modes=parts.read_modes.unflatten(-1, (heads, 3))
    )


def activate(raw: Interface) -> Interface:
    return raw._replace(
        erase=raw.erase.sigmoid(),
        read_strengths=1 + STRENGTH_GAIN * F.softplus(raw.read_strengths),
        write_strength=1 + STRENGTH_GAIN * F.softplus(raw.write_strength),
        free_gates=raw.free_gates.sigmoid(),
        allocation_gate=raw.allocation_gate.sigmoid(),
        write_gate=raw.write_gate.sigmoid(),
        read_modes=raw.read_modes.softmax(-1),
    )


class MemoryState(NamedTuple):
    memory: Tensor  # (batch, cells, width)
    usage: Tensor  # (batch, cells)
    links: Tensor  # (batch, cells, cells)
    precedence: Tensor  # (batch, cells)
    write_weights: Tensor  # (batch, cells)
    read_weights: Tensor  # (batch, heads, cells)
    reads: Tensor  # (batch, heads, width)


def empty_memory(batch: int, cells: int, width: int, heads: int, like: Tensor, links: bool = True) -> MemoryState:
    shapes = (cells, width), (cells,), (cells * links, cells), (cells,), (cells,), (heads, cells), (heads, width)
    return MemoryState(*(like.new_zeros(batch, *shape) for shape in shapes))


def content_weights(memory: Tensor, keys: Tensor, strengths: Tensor) -> Tensor:
    def inverse_norm(vectors: Tensor) -> Tensor:
        return (vectors.square().sum(-1, keepdim=True) + NORM_FLOOR).rsqrt()

    cosine = (keys @ memory.mT) * inverse_norm(keys) * inverse_norm(memory).mT  # (batch, keys, cells)
    return (strengths[..., None] * cosine).softmax(-1)


def update_usage(usage: Tensor, write_weights: Tensor, read_weights: Tensor, free_gates: Tensor) -> Tensor:
    usage = usage + write_weights - usage * write_weights
    for retention in (1 - free_gates[..., None] * read_weights).unbind(1):
        usage = usage * retention
    return usage


def products_of_earlier(factors: Tensor) -> Tensor:
    """An exclusive cumprod. Its gradient goes through logarithms, since torch's own makes a GPU wait for the host."""
    earlier = F.pad(factors[:, :-1], (1, 0), value=1)
    nearly = (earlier - earlier.detach().clamp(max=0) + _TINY).log().cumsum(-1).exp()
    return earlier.detach().cumprod(-1) + (nearly - nearly.detach())


def allocation_weights(usage: Tensor) -> Tensor:
    ascending, free_list = usage.sort(dim=-1, stable=True)
    return torch.zeros_like(usage).scatter(-1, free_list, (1 - ascending) * products_of_earlier(ascending))


def write(memory: Tensor, write_weights: Tensor, erase: Tensor, write_vector: Tensor) -> Tensor:
    return memory + write_weights[:, :, None] * (write_vector[:, None] - erase[:, None] * memory)


def update_links(links: Tensor, precedence: Tensor, write_weights: Tensor) -> tuple[Tensor, Tensor]:
    row, column = write_weights[:, :, None], write_weights[:, None, :]
    links = (1 - row - column) * links + row * precedence[:, None, :]
    off_diagonal = 1 - torch.eye(links.shape[-1], dtype=links.dtype, device=links.device)
    return links * off_diagonal, (1 - write_weights.sum(-1, keepdim=True)) * precedence + write_weights


def mix_read_weights(links: Tensor, previous: Tensor, by_content: Tensor, read_modes: Tensor) -> Tensor:
    backward, content, forward = read_modes[..., None].unbind(2)
    return backward * (previous @ links) + content * by_content + forward * (previous @ links.mT)


def memory_step(state: MemoryState, ask: Interface, temperature: float = 1.0) -> MemoryState:
    """Write, then read. The write looks up the old memory and the reads look up the new one."""
    usage = update_usage(state.usage, state.write_weights, state.read_weights, ask.free_gates)
    by_key = content_weights(state.memory, ask.write_key[:, None], ask.write_strength)[:, 0]
    write_weights = ask.write_gate * torch.lerp(by_key, allocation_weights(usage), ask.allocation_gate)
    memory = write(state.memory, write_weights, ask.erase, ask.write_vector)

    links, precedence = state.links, state.precedence
    read_weights = content_weights(memory, ask.read_keys, ask.read_strengths / temperature)
    if links.numel():  # a memory without links reads by content alone
        links, precedence = update_links(links, precedence, write_weights)
        read_weights = mix_read_weights(links, state.read_weights, read_weights, ask.read_modes)
    return MemoryState(memory, usage, links, precedence, write_weights, read_weights, read_weights @ memory)
