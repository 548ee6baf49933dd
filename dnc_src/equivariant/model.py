"""The equivariant model: its variants, its start values and the layers around the recurrent part."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.models.architecture import MAX_LABELS, Architecture
from dnc_src.models.episodes import answer_losses, answer_step, prompts
from dnc_src.models.memory import STRENGTH_GAIN, split_interface
from dnc_src.models.tied.per_label import PerLabel
from dnc_src.models.tied.step import DEAD_ZONE, LOG_SCALE, SHOWN, STALLED, Layer, Switches, Weights
from dnc_src.models.tied.unrolls import Fused, Plain
from dnc_src.tasks import Problem, Task
from dnc_src.tasks.tokens import ANSWER, BLANK, PHASES, PLAN, QUERY, Tokens

from .disturbances import disturbed, stalls
from .given_edges import GivenFused, GivenPlain
from .halting import HaltingUnit, ponder_loss

_OUTPUT_UNITS, _OUTPUT_GAIN = 32, 3.0
_KEY_GAIN, _SUMMARY_GAIN = 4.0, 0.25
_SHARPNESS = 6.0  # of a pair's first read: an edge with an end in the key weighs e to this power times one without
_PONDERING_STEPS = 32  # in each episode, while the halting unit learns
_TIMERS = 4
_SHUT = 100.0  # before a sigmoid


class Equivariant(PerLabel):
    variants = (
        "single reads",
        "graded keys",
        "no noise",
        "no stalls",
        "no hold",
        "no recall",
        "plain cosine",
        "no dead zone",
        "neutral writes",
        "mean pooling",
        "broadcast",
        "links",
        "second look",
        "timers",
        "given edges",
    )
    memory_grows = True
    seen: Tensor  # (view, view): from a label's view to what its layers see
    pooled: Tensor  # (view, 1): which entries the summary has
    columns: Tensor  # of `interface` that give each output, since paired heads share their key
    column_gains: Tensor

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, links=architecture.has("links"))
        self.most_labels = MAX_LABELS
        has, features = architecture.has, self.view + architecture.units
        off = map(has, ["mean pooling", "plain cosine", "no dead zone", "graded keys"])
        max_pooling, by_norm, dead_zone, squashed_keys = (not each for each in off)
        # Models for cuts that write their own edges have learned to measure their reads against the last cell.
        by_last_cell = has("second look") and not has("given edges")
        self.switches = Switches(
            max_pooling=max_pooling,
            scaled_reads=True,
            relative_reads=True,
            strength_by_norm=by_norm,
            dead_zone=dead_zone,
            squashed_keys=squashed_keys,
            last_cell_as_reference=by_last_cell,
        )
        self.to_output = nn.Linear(features, 2 * _OUTPUT_UNITS)
        self.to_labels, self.to_terminator = nn.Linear(_OUTPUT_UNITS, 2, bias=False), nn.Linear(_OUTPUT_UNITS, 2)
        self.halting_unit = HaltingUnit(self.view - architecture.units)

        outputs = self.interface.shape[1]
        self.register_buffer("pooled", torch.ones(self.view, 1), persistent=False)
        self.register_buffer("columns", torch.arange(outputs), persistent=False)
        self.register_buffer("column_gains", torch.ones(outputs), persistent=False)
        self.pooled[2:SHOWN] = not has("no recall")
        self.register_buffer("seen", self.pooled[:, 0].diag(), persistent=False)
        self.column_gains[: architecture.heads] = _KEY_GAIN if squashed_keys else 1
        if has("neutral writes"):  # spread beyond the dead zone, to get gradients
            self.start_values()[0].write_vector[:, 0] = torch.linspace(2, -2, self.view) * DEAD_ZONE
        else:
            self.start_by_storing_edges(1 + DEAD_ZONE * dead_zone)
        if has("single reads"):
            self.start_values()[1].read_strengths.fill_(-1)
        else:
            self._pair_the_heads()

    def _pair_the_heads(self) -> None:
        """Read each key at two fixed strengths, and show a label only the logarithm of its two entries' ratio.

        A read sums over a label's edges. In the ratio their number cancels, and the best match alone is left.
        """
        heads = self.architecture.heads
        if heads % 2:
            raise InputError("reads come in pairs, so heads must be even; or set variant='single reads'")
        self.columns[1:heads:2] -= 1
        split_interface(self.column_gains, heads, 1).read_strengths.zero_()
        strengths = _SHARPNESS * math.sqrt(2) * (1 + torch.arange(heads) % 2)  # a cell has two labels
        self.start_values()[1].read_strengths[:] = ((strengths - 1) / STRENGTH_GAIN).expm1().log()
        self.seen[SHOWN : SHOWN + 2 * heads] = self.pooled[SHOWN : SHOWN + 2 * heads] = 0
        for first in range(SHOWN + heads, SHOWN + 2 * heads, 2):
            self.seen[first, first : first + 2] = torch.tensor([-2, 2]) / (LOG_SCALE * _SHARPNESS)

    def _layer(self, matrix: Tensor, outputs: int) -> Layer:
        reached = (torch.arange(matrix.shape[1], device=matrix.device) >= outputs) | self.architecture.has("broadcast")
        matrix = torch.cat([self.seen.T @ matrix[: self.view], matrix[self.view :]])
        return self.as_layer(matrix, outputs, self.pooled * reached * _SUMMARY_GAIN)

    def layers(self) -> tuple[Layer, Layer]:
        shape, gates = self.architecture, self.gates_with_forget_bias()
        if not shape.has("no hold"):  # while answering, the LSTM forgets nothing and admits nothing
            hold = torch.zeros_like(gates)
            forget, admit, _, _ = hold[ANSWER - len(PHASES)].chunk(4)
            forget[:], admit[:] = _SHUT, -_SHUT
            gates = gates + hold
        if shape.has("timers"):  # these units start at the query and forget nothing, so no wait blurs their counts
            timers = torch.zeros_like(gates)
            timers[PLAN - len(PHASES), :_TIMERS], timers[QUERY - len(PHASES), :_TIMERS] = _SHUT, -_SHUT
            gates = gates + timers
        interface = self.interface[:, self.columns] * self.column_gains + self.start_interface
        return self._layer(gates, 4 * shape.units), self._layer(interface, shape.heads + 3)

    def _visible(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The views and the LSTM's cells of the real labels, as (steps, labels, entries)."""
        features = features[..., : self.architecture.labels].mT
        return features[..., : self.view] @ self.seen.T, features[..., self.view :]

    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Plain | Fused:
        if steps is not None and self.architecture.has("second look"):
            steps = 2 * steps
        return super().start(batch, steps, cells, temperature)

    def plain(self, weights: Weights, batch: int, cells: int, temperature: float, compiled: bool) -> Plain:
        kind = GivenPlain if self.architecture.has("given edges") else Plain
        return kind(weights, batch, cells, temperature, compiled)

    def fused(self, weights: Weights, batch: int, cells: int, temperature: float, steps: np.ndarray | None) -> Fused:
        kind = GivenFused if self.architecture.has("given edges") else Fused
        return kind(weights, batch, cells, temperature, steps)

    def advance(self, state: Plain | Fused, tokens: Tokens) -> Tensor:
        return self.advance_taught(state, tokens, None)

    def advance_taught(self, state: Plain | Fused, tokens: Tokens, first: np.ndarray | None) -> Tensor:
        self.check_tokens(tokens)
        logits = self._logits(state, tokens)
        if not len(logits) or not self.architecture.has("second look"):
            return logits
        # Chosen apart, the two labels are often ends of different right edges. So it steps again, shown the first.
        if tokens.values.shape[1] > 1:
            raise InputError("with a second look, answer steps must come one at a time")
        answering = tokens.answering[:, 0]
        shown = np.full((len(answering), 2), BLANK)
        shown[answering, 0] = logits[:, 0].argmax(1).cpu().numpy() if first is None else first[answering]
        return torch.stack([logits[:, 0], self._logits(state, answer_step(shown, answering))[:, 1]], 1)

    def rows_of(self, tokens: Tokens) -> np.ndarray:
        return disturbed(tokens, self.architecture) if torch.is_grad_enabled() else tokens.values

    def _logits(self, state: Plain | Fused, tokens: Tokens) -> Tensor:
        if not len(features := state.advance(self.rows_of(tokens), tokens)):
            return features.new_empty(0, 2, self.architecture.labels + 1)
        hidden = F.glu(self.to_output(torch.cat(self._visible(features), 2)))
        pooled = hidden.amax(1, keepdim=True)
        return _OUTPUT_GAIN * torch.cat([self.to_terminator(pooled), self.to_labels(hidden)], 1).mT

    def halting_views(self, state: Plain | Fused) -> Tensor:
        """What each label is shown and reads. Its LSTM is left out, since that would serve as a clock."""
        return self._visible(state.latest())[0][..., : -self.architecture.units]

    def halting(self, state: Plain | Fused) -> Tensor:
        return self.halting_unit(self.halting_views(state))

    def own_loss(self, problems: Sequence[Problem], task: Task, rng: np.random.Generator) -> tuple[Tensor, int]:
        """The model answers after every planning step, and only the halting unit gets a gradient."""
        count, views, losses = len(problems), [], []
        one_step = Tokens(np.full((count, 1, 3), (BLANK, BLANK, PLAN)), np.ones(count, np.int64))
        with torch.no_grad():
            state, prompt = self.start(count), prompts(problems, np.zeros(count, np.int64))
            self.advance(state, prompt)
            for stalled in stalls(
                Tokens(one_step.values.repeat(_PONDERING_STEPS, 1), one_step.lengths * _PONDERING_STEPS), rng
            ).T:
                state.advance(one_step.values + stalled[:, None, None] * [0, 0, STALLED], one_step)
                views.append(self.halting_views(state))
                losses.append(answer_losses(self, self.fork(state), problems, task.ordered, 1.0, rng))
        steps = prompt.lengths.sum() + _PONDERING_STEPS * sum(len(problem.answer) + 2 for problem in problems)
        return ponder_loss(self.halting_unit(torch.stack(views)), torch.stack(losses)), int(steps)
