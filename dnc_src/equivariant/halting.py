"""A learned budget: PonderNet's halting distribution (Banino et al. 2021), with a price on each step as in ACT."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..episodes import answer_losses, prompts
from ..tasks import Problem
from ..tokens import BLANK, PLAN, Tokens
from .disturbances import stalls
from .step import STALLED

if TYPE_CHECKING:
    from .model import Equivariant

STEP_PRICE = 0.025  # in nats of the answer's loss
_WORST_REGRET = 1.0  # nats; uncapped, the first steps' huge losses teach the unit never to stop
_STEPS, _UNITS = 32, 16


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


def ponder_loss(
    model: Equivariant, problems: Sequence[Problem], ordered: bool, rng: np.random.Generator
) -> tuple[Tensor, int]:
    """The expected loss over that of the best step, plus the price of the steps; and the sequence steps run.

    The model answers after every step. Only the halting unit gets a gradient.
    """
    count, views, losses = len(problems), [], []
    one_step = Tokens(np.full((count, 1, 3), (BLANK, BLANK, PLAN)), np.ones(count, np.int64))
    with torch.no_grad():
        state, prompt = model.start(count), prompts(problems, np.zeros(count, np.int64))
        model.advance(state, prompt)
        for stalled in stalls(Tokens(one_step.values.repeat(_STEPS, 1), one_step.lengths * _STEPS), rng).T:
            state.advance(one_step.values + stalled[:, None, None] * [0, 0, STALLED], one_step)
            views.append(model.halting_views(state))
            losses.append(answer_losses(model, model.fork(state), problems, ordered, 1.0, rng))
    chances = stopping_chances(model.halting_unit(torch.stack(views)))
    prices = STEP_PRICE * torch.arange(1, _STEPS + 1).to(chances)[:, None]
    steps = prompt.lengths.sum() + _STEPS * sum(len(problem.answer) + 2 for problem in problems)
    regrets = (torch.stack(losses) - torch.stack(losses).amin(0)).clamp(max=_WORST_REGRET)
    return (chances * (regrets + prices)).sum(), int(steps)
