"""Several tied DNCs as one batch, in plain torch under CUDA graphs. One alone is too small to keep a card busy."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dnc_src.models.episodes import answer_targets, edge_loss, episode_lengths, prompts
from dnc_src.models.memory import MemoryState
from dnc_src.models.unroll import Recurrence, State, masked_step
from dnc_src.tasks import Problem
from dnc_src.tasks.tokens import ANSWER, BLANK, END

from .dnc import SharedDNC, logits_of
from .step import Layer, Weights, per_label_features, per_label_step
from .unrolls import first_state

MOST_STEPS, MOST_ANSWER_STEPS = 512, 8  # of an episode
_CHUNK = 8  # steps in one CUDA graph
_THIN = 8  # rows; cuBLAS is slow on so few, and its products cannot be fused with the steps around them


class Episodes(NamedTuple):
    """Whole episodes with teacher forcing, padded to the limits."""

    tokens: Any  # (batch, MOST_STEPS, 3)
    targets: Any  # (batch, 2 * MOST_ANSWER_STEPS, 2)
    first_answer: Any  # (batch,): the step at which the answer starts
    lengths: Any  # (batch,)


type Order = tuple[np.ndarray, Episodes]  # with a model's flat `matrices`


def _no_episodes(batch: int) -> Episodes:
    shapes = (MOST_STEPS, 3), (2 * MOST_ANSWER_STEPS, 2), (), ()
    return Episodes(*(np.full((batch, *shape), END, np.int16) for shape in shapes))


def whole_episodes(
    problems: Sequence[Problem], planning: np.ndarray, ordered: bool, rng: np.random.Generator
) -> Episodes:
    whole, prompt = _no_episodes(len(problems)), prompts(problems, planning)
    targets = answer_targets(problems, ordered, rng)
    whole.tokens[:, : prompt.lengths.max()], whole.targets[:, : targets.shape[1]] = prompt.values, targets
    whole.first_answer[:], whole.lengths[:] = prompt.lengths, episode_lengths(problems, planning)
    for tokens, target, first, end in zip(*whole, strict=True):
        tokens[first], tokens[first + 1 : end, :2], tokens[first:end, 2] = BLANK, target[: end - first - 1], ANSWER
    return whole


def matrices(network: SharedDNC) -> list[Tensor]:
    """All that a model's episodes depend on."""
    gates, interface = network.layers()
    return [*gates, *interface, *network.output_weights()]


def _product(left: Tensor, right: Tensor) -> Tensor:
    if left.ndim != 3 or left.shape[1] > _THIN:
        return left @ right
    return torch.stack([(row[..., None] * right).sum(1) for row in left.unbind(1)], 1)


def _with_thin_products_as_sums(step: torch.fx.GraphModule, inputs: list[Tensor]) -> Callable[..., Any]:
    """A backend for `torch.compile`, so that the equations can keep their `@`."""
    for node in step.graph.find_nodes(op="call_function", target=operator.matmul):
        node.target = _product
    step.recompile()
    return torch._dynamo.lookup_backend("inductor")(step, inputs)


def _step(weights: Weights, state: Sequence[Tensor], tokens: Tensor, running: Tensor) -> list[Tensor]:
    model = Recurrence(per_label_step, per_label_features, weights, 1.0)
    new = masked_step(model, State(state[0], state[1], MemoryState(*state[2:])), tokens, running)
    return [each.contiguous() for each in (new.hidden, new.lstm_cell, *new.memory)]  # so that all steps look alike


@functools.cache
def _compiled_step() -> Callable[..., list[Tensor]]:
    torch._dynamo.config.recompile_limit = 128  # a version for each shape
    return torch.compile(_step, backend=_with_thin_products_as_sums, dynamic=False, fullgraph=True)


class Stack:
    """The losses and gradients of `models` networks of one shape, each on its own episodes.

    Every tensor has a fixed place, so that each chunk of steps is recorded once and replayed for any later batch.
    """

    def __init__(self, like: SharedDNC, models: int, batch: int, ordered: bool, device: torch.device) -> None:
        self.batch, self.ordered, self.on_card = batch, ordered, device.type == "cuda"
        self.shapes, self.template = [each.shape for each in matrices(like)], like.controller()
        self.weights = torch.zeros(models, sum(shape.numel() for shape in self.shapes), device=device)
        self.results = torch.zeros(models, 1 + self.weights.shape[1], device=device)  # a loss, and its gradient
        self.episodes = Episodes(*(torch.tensor(each, device=device) for each in _no_episodes(models * batch)))
        first = first_state(self._unpacked(self.weights)[0], models * batch, like.architecture.cells)
        self.states = {0: [first.hidden, first.lstm_cell, *first.memory]}  # before each chunk
        self.carried = [torch.zeros_like(each) for each in self.states[0]]  # the gradient of one of them
        self.tape: dict[int, tuple[list[Tensor], list[Tensor]]] = {}  # each chunk's outputs and inputs
        self.graphs: list[list[torch.cuda.CUDAGraph]] = []  # forward and backward
        self.step = _compiled_step() if self.on_card else _step

    def _unpacked(self, flat: Tensor) -> tuple[Weights, list[Tensor]]:
        parts = flat.split([shape.numel() for shape in self.shapes], 1)
        parts = tuple(each.unflatten(1, shape).contiguous() for each, shape in zip(parts, self.shapes, strict=True))
        controller = self.template._replace(gates=Layer(*parts[:2]), interface=Layer(*parts[2:4]))
        return controller, [each[:, None] for each in parts[4:]]

    def _forward(self, chunk: int) -> None:
        flat, *state = inputs = [each.detach().requires_grad_() for each in (self.weights, *self.states[chunk])]
        (controller, output), episodes, views = self._unpacked(flat), self.episodes, []
        times = chunk * _CHUNK + torch.arange(_CHUNK, device=flat.device)
        running = times[:, None] < episodes.lengths
        for tokens, going in zip(episodes.tokens[:, times].transpose(0, 1).long().contiguous(), running, strict=True):
            state = self.step(controller, state, tokens, going)
            views.append(state[0])

        logits = logits_of(torch.stack(views, 1).view(len(flat), -1, *state[0].shape[1:]), *output).flatten(0, 1)
        answered = times - episodes.first_answer[:, None]  # (batch, time)
        ahead = answered.clamp(0, MOST_ANSWER_STEPS)[..., None] + torch.arange(MOST_ANSWER_STEPS, device=flat.device)
        remaining = episodes.targets.long().take_along_dim(ahead.flatten(1)[..., None], 1)
        losses = edge_loss(logits.log_softmax(-1), remaining.reshape(len(logits), -1, 2), self.ordered)
        loss = losses.view_as(answered).where(running.T & (answered >= 0), 0).reshape(len(flat), -1).sum(1)
        self.results[:, 0] += loss.detach()
        self.states[chunk + 1], self.tape[chunk] = state, ([loss.sum() / self.batch, *state], inputs)

    def _backward(self, chunk: int) -> None:
        outputs, inputs = self.tape.pop(chunk)
        gradient, *carried = torch.autograd.grad(outputs, inputs, [torch.ones_like(outputs[0]), *self.carried])
        self.results[:, 1:] += gradient
        torch._foreach_copy_(self.carried, carried)

    def _run(self, chunks: int) -> None:
        for chunk in range(chunks):
            self._forward(chunk)
        for chunk in reversed(range(chunks)):
            self._backward(chunk)

    def _record(self, chunks: int) -> None:
        if not self.graphs:
            self._run(2)  # compiles, which a recording cannot do
        for chunk in range(len(self.graphs), chunks):
            pair, pool = [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()], torch.cuda.graph_pool_handle()
            for graph, work in zip(pair, (self._forward, self._backward), strict=True):
                graph.capture_begin(pool, capture_error_mode="thread_local")
                try:
                    work(chunk)
                finally:
                    graph.capture_end()
            self.graphs.append(pair)

    def launch(self, orders: Iterable[Order]) -> Tensor:
        """Queue the work for some models, on a stream other than the default.

        Each row of the result is a model's summed loss, and then the gradient of its mean over a full batch.
        """
        weights, episodes = np.zeros(self.weights.shape, np.float32), _no_episodes(len(self.episodes.lengths))
        for model, (flat, own) in enumerate(orders):
            weights[model] = flat
            for padded, part in zip(episodes, own, strict=True):
                padded[model * self.batch :][: len(part)] = part
        for fixed, new in zip((self.weights, *self.episodes), (weights, *episodes), strict=True):
            fixed.copy_(torch.from_numpy(new))
        chunks = -(-int(episodes.lengths.max()) // _CHUNK)
        if self.on_card:
            self._record(chunks)
        torch._foreach_zero_([self.results, *self.carried])
        if not self.on_card:
            self._run(chunks)
        pairs = self.graphs[:chunks]
        for graph in [forward for forward, _ in pairs] + [backward for _, backward in reversed(pairs)]:
            graph.replay()
        return self.results
