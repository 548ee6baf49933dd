"""How the controller's raw output vector becomes the memory's keys, gates and strengths."""

import torch.nn.functional as F
from torch import Tensor

from .memory import Interface

# Steeper than Graves's 1 + softplus(x), so that lookups can be sharp early in training.
STRENGTH_GAIN = 8.0


def interface_sizes(heads: int, width: int) -> list[int]:
    """The length of each field of `Interface`."""
    return [heads * width, width, width, width, heads, 1, heads, 1, 1, 3 * heads]


def split_interface(raw: Tensor, heads: int, width: int) -> Interface:
    """Views of a raw interface vector, before activation."""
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
