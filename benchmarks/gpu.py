"""python -m benchmarks.gpu: check CUDA against the CPU, then time it beside the peer, into build/bench_gpu.json.

It needs only the package's own dependencies and `dnc`. DNC_DEVICE=cpu rehearses it without a GPU.
"""

import importlib.util
import itertools
import os
import sys
from typing import Any

import numpy as np
import torch

import dnc_src
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.devices import default_device
from dnc_src.models.episodes import answer_loss, planning_steps
from dnc_src.models.scoring import score

from . import cases
from .timing import save, side_by_side

TOLERANCE = 1e-3  # of a gradient's largest entry; near ties in usage may sort differently on two devices


def behaviour(device: torch.device, backend: str, processor: str) -> tuple[list[torch.Tensor], np.ndarray]:
    """A shipped model's loss and gradients on one batch, and which of its free-running answers are right."""
    model, rng = dnc_src.load("shortest_path", "n", processor=processor), np.random.default_rng(0)
    network = model.network.to(device)
    assert isinstance(network, MemoryNetwork)
    network.backend = backend
    problems = model.task.sample(model.task.lessons[-1], 32, network.architecture.labels, rng, "length_first")
    planning = planning_steps(problems, model.budget, rng)
    for _ in range(3):  # CUDA graphs warm up, record, and only then replay
        network.zero_grad()
        loss = answer_loss(network, problems, planning, True, 1.0, rng)
        loss.backward()
    values = [loss, *(parameter.grad for parameter in network.parameters())]
    answers = score(network, model.task, problems, planning[None]).correct
    return [value.detach().cpu() for value in values if value is not None], answers


def main() -> None:
    device = default_device()
    if device.type != "cuda" and "DNC_DEVICE" not in os.environ:
        sys.exit("error: torch sees no CUDA device")
    results: dict[str, Any] = {"device": torch.cuda.get_device_name() if device.type == "cuda" else "cpu"}
    agreeing = []
    for processor, backend in itertools.product(("dnc", "equivariant"), ("plain", "compiled")):
        expected, right = behaviour(torch.device("cpu"), "fused", processor)
        values, answers = behaviour(device, backend, processor)
        error = max(float((a - b).abs().max() / b.abs().max()) for a, b in zip(values, expected, strict=True))
        results[name := f"{processor}, {backend}"] = {
            "relative_error": error,
            "answers_that_differ": int((answers != right).sum()),
        }
        print(name, results[name], flush=True)
        agreeing.append(error <= TOLERANCE and (answers == right).all())

    contenders = ["plain", "compiled", *["peer"] * bool(importlib.util.find_spec("dnc"))]
    torch.compiler.reset()
    results["seconds"] = side_by_side(
        {each: cases.training_step("reference", each, device) for each in contenders}, warm_up=3
    )
    print("seconds a training step:", results["seconds"], "see", save("bench_gpu.json", results))
    if not all(agreeing):
        sys.exit("error: the device disagrees with the CPU")


if __name__ == "__main__":
    main()
