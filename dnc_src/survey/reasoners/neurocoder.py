"""Neurocoder (Le and Venkatesh 2022): a layer whose weights are put together for each input, from stored programs."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.tasks import Problem

from .base import Question, Reasoner, Shown, always, mlp, near, posed

INPUTS, TURNS, LEVELS, PIECES = 16, 5, 100, 4
_KEY, _RANK = 5, 10
_FIXED = np.random.default_rng(0)
_CENTRES, _COEFFICIENTS = _FIXED.random((TURNS, 2, INPUTS)) * 2, _FIXED.uniform(-1, 1, (PIECES, 3))
_BLANKS = np.ones((INPUTS // 2, 2), np.int64)


class InTurn(Question):
    """Five lessons, each of which tells two clouds of points apart. None comes back, and the size names the lesson."""

    alphabet, size_range, baselines = 2, range(1, TURNS + 1), {"always the first": always(1)}

    def __init__(self) -> None:
        super().__init__("in_turn", "Tasks in turn", *((turn, turn) for turn in self.size_range))

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        point = rng.normal(_CENTRES[size - 1, cloud := rng.integers(2)], 0.4)
        return posed(_BLANKS, 1 + cloud, numbers=point.reshape(-1, 2))


def at(x: float) -> Problem:
    """A label is one of 100 levels of a curve. Four parabolas share x from 0 to 1, and the outer two go on."""
    piece = min(max(0, int(x * PIECES)), PIECES - 1)
    level = round(LEVELS * (0.5 + float(np.polyval(_COEFFICIENTS[piece], 2 * (x * PIECES - piece) - 1)) / 5))
    return posed(_BLANKS, level, numbers=np.pad([[8 * x - 4, 1]], ((0, INPUTS // 2 - 1), (0, 0))))


class Piecewise(Question):
    """At size 2, the inputs reach a twentieth further on each side than in training."""

    alphabet, size_range, tolerance, baselines = LEVELS, range(1, 3), 3, {"the middle": always(LEVELS // 2)}

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        return at(rng.uniform(-(margin := (size - 1) / 20), 1 + margin))


def _answer(outputs: Tensor, architecture: Architecture) -> Tensor:
    return near(LEVELS / 2 + 10 * outputs[:, :1], LEVELS, spread=5) if architecture.has("numeric") else outputs


class Programs(nn.Module):
    """A layer whose matrix is a sum of terms s u v'. Each step reads one term from three memories."""

    def __init__(self, inputs: int, outputs: int, slots: int, recurrent: bool) -> None:
        super().__init__()
        rows = (torch.empty(slots, _KEY + width) for width in (inputs, outputs, 1))  # a slot starts with its key
        self.memories = nn.ParameterList(map(nn.init.xavier_uniform_, rows))
        self.controller = nn.LSTMCell(inputs, 3 * _KEY) if recurrent else nn.Linear(inputs, _RANK * 3 * _KEY)

    def queries(self, x: Tensor, reads: int) -> Tensor:
        """(batch, reads, memories, key). A linear controller gives all at once, and never more than `_RANK`."""
        if isinstance(self.controller, nn.Linear):
            return self.controller(x).unflatten(1, (_RANK, 3, _KEY))[:, :reads]
        states = [self.controller(x)]
        while len(states) < reads:
            states.append(self.controller(x, states[-1]))
        return torch.stack([hidden for hidden, _ in states], 1).unflatten(2, (3, _KEY))

    def attention(self, x: Tensor, reads: int) -> Tensor:
        """(batch, reads, memories, slots): a softmax of cosines."""
        queries = self.queries(x, reads)
        keys = torch.stack([memory[:, :_KEY] for memory in self.memories])
        return torch.einsum("brmk,msk->brms", *(F.normalize(each, dim=-1) for each in (queries, keys))).softmax(3)

    def terms(self, x: Tensor, steps: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """u, v and s for each read. Each s is the next one and a little more, so they come in order."""
        weights = self.attention(x, max(1, steps.max()))
        u, v, gaps = (read @ memory[:, _KEY:] for read, memory in zip(weights.unbind(2), self.memories, strict=True))
        gaps = F.softplus(gaps) * to_device(np.arange(gaps.shape[1]) < steps[:, None], x)[..., None]
        return u, v, gaps.flip(1).cumsum(1).flip(1)

    def forward(self, x: Tensor, steps: np.ndarray) -> Tensor:
        u, v, s = self.terms(x, steps)
        return (u @ x[..., None] * s * v).sum(1)


class Neurocoder(Reasoner):
    """A perceptron of two such layers."""

    variants = ("numeric", "recurrent")

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        units, memory = architecture.units, (architecture.cells, architecture.has("recurrent"))
        self.first, self.second = Programs(INPUTS, units, *memory), Programs(units, 2, *memory)

    def scores(self, shown: Shown, steps: np.ndarray) -> Tensor:
        return self.outputs(shown.numbers, steps)

    def outputs(self, numbers: Tensor, steps: np.ndarray) -> Tensor:
        return _answer(self.second(self.first(numbers.flatten(1), steps).relu(), steps), self.architecture)


class Perceptron(Reasoner):
    """The control, whose width gives it as many weights."""

    variants = ("numeric",)

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        self.layers = mlp(INPUTS, architecture.units, 2)

    def scores(self, shown: Shown, steps: np.ndarray) -> Tensor:
        return _answer(self.layers(shown.numbers.flatten(1)), self.architecture)
