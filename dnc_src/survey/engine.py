"""A Neural Execution Engine (Yan et al. 2020): a transformer on bytes, and a convolution that moves its mask."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

INFINITY, BITS = 256, 9  # the ninth bit alone stands for infinity, and ends a list
_SCORE_UNITS, _FILTERS = 16, 16
_SCORE_GAIN = 8.0


def bits_of(values: Tensor) -> Tensor:
    return values[..., None] >> torch.arange(BITS, device=values.device) & 1


def value_of(log_odds: Tensor) -> Tensor:
    return ((log_odds > 0).long() << torch.arange(BITS, device=log_odds.device)).sum(-1).clamp(max=INFINITY)


class Layer(nn.Module):
    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.shared = nn.Linear(width, width)  # for queries, keys and values alike
        self.pair, self.to_score = nn.Linear(width, 2 * _SCORE_UNITS), nn.Linear(_SCORE_UNITS, 1, bias=False)
        self.mlp = nn.Sequential(nn.Linear(width, units), nn.ReLU(), nn.Linear(units, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        """MLP([q; k]) + MLP([k; q]), as (batch, queries, keys)."""
        terms = self.pair(queries)[:, :, None] + self.pair(keys).roll(_SCORE_UNITS, 2)[:, None]
        return _SCORE_GAIN * terms.relu_() @ self.to_score.weight[0].repeat(2)

    def forward(self, rows: Tensor, seen: Tensor, masked: Tensor) -> tuple[Tensor, Tensor]:
        values = self.shared(seen)
        scores = self.scores(self.shared(rows), values).masked_fill(masked[:, None], -torch.inf)
        rows = self.first_norm(1.5 * rows + 0.5 * scores.softmax(2) @ values)
        return self.second_norm(1.5 * rows + 0.5 * self.mlp(rows)), scores


class Engine(nn.Module):
    """From numbers (batch, places) and a mask: the log-odds of a number's bits, and a pointer's scores."""

    def __init__(self, width: int, units: int, decoder_layers: int) -> None:
        super().__init__()
        self.embed, self.to_bits = nn.Linear(BITS, width, bias=False), nn.Linear(width, BITS)
        self.encoder, self.decoder = (
            Layer(width, units),
            nn.ModuleList(Layer(width, units) for _ in range(decoder_layers)),
        )

    def forward(self, numbers: Tensor, masked: Tensor) -> tuple[Tensor, Tensor]:
        # Nothing encodes a place, so the masked ones can be left out.
        places = masked.byte().argsort(dim=1, stable=True)[:, : int((~masked).sum(1).max())]
        rows, hidden = self.embed(bits_of(numbers.gather(1, places)).to(self.embed.weight)), masked.gather(1, places)
        rows, _ = self.encoder(rows, rows, hidden)
        token = torch.zeros_like(rows[:, :1])
        for layer in self.decoder:
            token, scores = layer(token, rows, hidden)
        return self.to_bits(token[:, 0]), scores.new_full(numbers.shape, -torch.inf).scatter(1, places, scores[:, 0])


class MaskUpdate(nn.Module):
    """From a mask and the place pointed at, the log-odds of the next mask."""

    def __init__(self) -> None:
        super().__init__()
        self.filters, self.combine = nn.Linear(6, _FILTERS), nn.Linear(_FILTERS, 1)

    def forward(self, masked: Tensor, pointer: Tensor) -> Tensor:
        both = torch.stack([masked, F.one_hot(pointer, masked.shape[1]).bool()], 1).to(self.combine.weight)
        windows = F.pad(2 * both - 1, (1, 1)).unfold(2, 3, 1).transpose(1, 2).flatten(2)
        return self.combine(self.filters(windows).relu())[..., 0]
