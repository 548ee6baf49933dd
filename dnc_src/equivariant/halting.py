"""A learned budget: PonderNet's halting distribution (Banino et al. 2021), with a price on each step as in ACT."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

STEP_PRICE = 0.025  # in nats of the answer's loss
_WORST_REGRET = 1.0  # nats; uncapped, the first steps' huge losses teach the unit never to stop
_UNITS = 16


class HaltingUnit(nn.Module):
    """From views (..., labels, view), the log-odds of stopping. Any one label can give the signal."""

    def __init__(self, view: int) -> None:
        super().__init__()
        self.own, self.pooled = nn.Linear(view, _UNITS), nn.Linear(_UNITS, 1)
        nn.init.constant_(self.pooled.bias, -2)

    def forward(self, views: Tensor) -> Tensor:
        return self.pooled(self.own(views).relu().amax(-2))[..., 0]


def stopping_chances(log_odds: Tensor) -> Tensor:
    """Of stopping at each step (the first axis) and no earlier. The last step takes what is left."""
    going_on = F.pad(F.logsigmoid(-log_odds[:-1]).cumsum(0), (0, 0, 1, 0))
    return (going_on + F.pad(F.logsigmoid(log_odds[:-1]), (0, 0, 0, 1))).exp()


def ponder_loss(log_odds: Tensor, losses: Tensor) -> Tensor:
    """The expected loss over that of the best step, plus the price of the steps. Both are (steps, episodes)."""
    prices = STEP_PRICE * torch.arange(1, len(losses) + 1).to(log_odds)[:, None]
    regrets = (losses - losses.amin(0)).clamp(max=_WORST_REGRET)
    return (stopping_chances(log_odds) * (regrets + prices)).sum()
