"""What is timed. Each case builds its model and input, and returns the step to repeat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from dnc_src import nn
from dnc_src.config.registry import settings_for
from dnc_src.models.architecture import MAX_LABELS, Architecture
from dnc_src.models.dnc import DNC
from dnc_src.models.episodes import answer_loss, episode_lengths, planning_steps
from dnc_src.models.scoring import score
from dnc_src.models.tied.dnc import TiedDNC
from dnc_src.tasks import TASKS
from dnc_src.tasks.tokens import ANSWER, DESCRIBE, PLAN, QUERY, Tokens
from dnc_src.training.trainer import Trainer

Step = Callable[[], object]
ANSWER_STEPS = 6


class Shape(NamedTuple):
    title: str
    architecture: Architecture
    lengths: tuple[int, ...]
    train: bool = True


_REFERENCE = Architecture(labels=64, cells=200, width=64, heads=2, units=128)
SHAPES = {
    "reference": Shape("Reference", _REFERENCE, (100,) * 32),
    "batch_1": Shape("Batch 1", _REFERENCE, (100,)),
    "graves": Shape("128 cells x 50, 5 heads", Architecture(64, 128, 50, 5, 128), (100,) * 32),
    "cells_1000": Shape("1,000 cells, batch 8, forward only", Architecture(64, 1000, 64, 2, 128), (100,) * 8, False),
    "mixed": Shape("Mixed lengths, 38 to 162", _REFERENCE, tuple(range(38, 163, 4))),
}


def episodes(shape: Shape) -> Tokens:
    """Random edges, a query, as many planning steps as edges, and an answer."""
    rng, sequences = np.random.default_rng(0), []
    for length in shape.lengths:
        edges = (length - ANSWER_STEPS) // 2
        phases = np.repeat([DESCRIBE, QUERY, PLAN, ANSWER], [edges, 1, length - edges - 1 - ANSWER_STEPS, ANSWER_STEPS])
        labels = rng.integers(1, shape.architecture.labels + 1, (length, 2)) * (phases != PLAN)[:, None]
        sequences.append(np.column_stack([labels, phases]))
    return Tokens.of(sequences)


def _on_vectors(
    shape: Shape, tokens: Tokens, implementation: str, device: torch.device
) -> tuple[torch.nn.Module, Callable[[], torch.Tensor]]:
    """The peer or our layer, on the same dense inputs and with an output at every step."""
    size = shape.architecture
    inputs = F.one_hot(torch.from_numpy(tokens.values[..., :2]), size.labels + 1).flatten(2).float().to(device)
    answering, features = torch.from_numpy(np.flatnonzero(tokens.answering)).to(device), inputs.shape[2]
    if implementation == "layer":
        model = nn.DNC(features, features, size.units, size.cells, size.width, size.heads).to(device)
    else:
        import dnc

        sizes = {"nr_cells": size.cells, "cell_size": size.width, "read_heads": size.heads}
        model = dnc.DNC(features, size.units, num_hidden_layers=1, **sizes, gpu_id=0 if device.type == "cuda" else -1)
    options = {"lengths": shape.lengths} if implementation == "layer" else {}
    return model, lambda: model(inputs, **options)[0].flatten(0, 1)[answering].unflatten(1, (2, -1))


def training_step(name: str, implementation: str, device: torch.device) -> Step:
    """Forward, cross-entropy, backward and an Adam update: of the peer, our layer, or the book's DNC on a backend."""
    shape, tokens = SHAPES[name], episodes(SHAPES[name])
    if implementation in ("peer", "layer"):
        model, logits = _on_vectors(shape, tokens, implementation, device)
    else:
        model = ours = DNC(shape.architecture).to(device)
        ours.backend = implementation

        def logits() -> torch.Tensor:
            return ours.advance(ours.start(len(tokens.lengths), tokens.lengths), tokens)

    if not shape.train:
        return torch.no_grad()(logits)
    targets = torch.from_numpy(tokens.values[tokens.answering][:, :2]).to(device)
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        F.cross_entropy(logits().mT, targets).backward()
        optimiser.step()

    return step


def evaluation(name: str, implementation: str, device: torch.device) -> Step:
    """The plain path runs a sweep the obvious way, with one whole episode for each p."""
    edges, cells, count, budgets = {"large_graph": (600, 1000, 1, [600]), "sweep": (75, 200, 8, range(0, 300, 5))}[name]
    task = TASKS["shortest_path"]
    model = DNC(Architecture(labels=64, cells=cells, width=64, heads=2, units=192)).to(device)
    model.backend = implementation
    problems = task.sample(task.lesson_with(edges, 64), count, 64, np.random.default_rng(0), "length_first")
    planning = np.array(budgets)[:, None].repeat(count, 1)
    parts = [planning] if implementation == "fused" else planning[:, None]
    return lambda: [score(model, task, problems, part) for part in parts]


def answering(edges: int, cells: int, device: torch.device) -> Step:
    """A tied DNC on 16 graphs at p=n, as in a size sweep."""
    task, shape = TASKS["shortest_path"], settings_for("shortest_path", "n", 0, "published").architecture
    model, lesson = TiedDNC(shape).to(device), task.lesson_with(edges, MAX_LABELS)
    problems = task.sample(lesson, 16, lesson.nodes[1], np.random.default_rng(0), "length_first")
    return lambda: score(model, task, problems, np.full((1, 16), edges), cells)


def trainer_on_last_lesson(budget: str, profile: str = "unshared", task: str = "shortest_path") -> Trainer:
    trainer = Trainer(settings_for(task, budget, 0, profile))
    trainer.progress.lesson = len(trainer.task.lessons)
    return trainer


def planning_of(steps: int) -> tuple[Step, np.ndarray]:
    """Forward and backward over 16 episodes of the last lesson with this many planning steps, and their lengths."""
    trainer, rng = trainer_on_last_lesson(str(steps)), np.random.default_rng(0)
    problems = trainer.task.sample(trainer.task.lessons[-1], 16, 64, rng, "uniform")
    planning = planning_steps(problems, trainer.budget, rng)
    lengths = episode_lengths(problems, planning)
    return lambda: answer_loss(trainer.network, problems, planning, True, 1.0, rng).backward(), lengths
