"""The Neural Universal Turing Machine (Le et al. 2020): an NTM whose heads each look up their interface's weights."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.memory import content_weights

from .ntm import NTM

PROGRAMS = 2


class NUTM(NTM):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, seed, PROGRAMS)
        self.to_lookups = nn.Linear(architecture.units, 2 * (PROGRAMS + 1))  # a key and a strength for each head
        # The keys start orthogonal, in place of a penalty that pushes them apart early in training.
        self.program_keys = nn.Parameter(torch.eye(PROGRAMS).repeat(2, 1, 1))

    def program_weights(self, hidden: Tensor) -> Tensor:
        """(heads, batch, programs)"""
        key, strength = self.to_lookups(hidden).unflatten(1, (2, -1)).transpose(0, 1).split([PROGRAMS, 1], 2)
        return content_weights(self.program_keys, key, F.softplus(strength[..., 0]))

    def interface(self, hidden: Tensor) -> Tensor:
        """Mixing the programs' outputs equals mixing their weights, and is cheaper."""
        by_head = self.to_interface(hidden).unflatten(1, (PROGRAMS, -1)).split([sum(self.sizes[:2]), self.sizes[2]], 2)
        mixes = zip(self.program_weights(hidden), by_head, strict=True)
        return torch.cat([(weights[..., None] * outputs).sum(1) for weights, outputs in mixes], 1)
