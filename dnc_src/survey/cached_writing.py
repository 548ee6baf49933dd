"""Cached uniform writing (Le et al. 2019): at a write, the controller resumes from a mix of its recent states."""

import torch
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture

from .recurrent import State
from .uniform_writing import UniformWriting

_ATTENTION = 16


class CachedWriting(UniformWriting):
    variants = ()
    longest_gap = 5  # the size of the cache

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, seed)
        self.to_query = nn.Linear(architecture.units + architecture.heads * architecture.width, _ATTENTION)
        self.to_keys, self.to_score = (
            nn.Linear(architecture.units, _ATTENTION, bias=False),
            nn.Linear(_ATTENTION, 1, bias=False),
        )

    def first_state(self, cells: int) -> State:
        hidden, *rest = super().first_state(cells)
        return hidden, self.zeros(self.longest_gap, len(hidden)), *rest

    def recollect(self, cache: Tensor, reads: Tensor, gaps: Tensor) -> Tensor:
        """Attention over the first `gaps` states of the cache, which has the latest first."""
        query = self.to_query(torch.cat([cache[:, 0], reads.flatten(1)], 1))
        scores = self.to_score((self.to_keys(cache) + query[:, None]).tanh())
        stale = torch.arange(cache.shape[1], device=cache.device)[:, None] >= gaps.clamp(min=1)[:, None, None]
        return (scores.masked_fill(stale, -torch.inf).softmax(1) * cache).sum(1)

    def step(self, x: Tensor, hidden: Tensor, cache: Tensor, *rest: Tensor) -> State:
        cache, gaps = torch.cat([hidden[:, None], cache[:, :-1]], 1), x[:, -1].detach()
        hidden, *state = super().step(x, self.recollect(cache, rest[-1], gaps) if gaps.max() > 1 else hidden, *rest)
        return hidden, cache, *state
