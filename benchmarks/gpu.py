"""python -m benchmarks.gpu: check CUDA against the CPU, then time each kind of work on both, into build/bench_gpu.json.

It needs only the package's own dependencies and `dnc`. DNC_DEVICE=cpu rehearses it without a GPU.
"""

import importlib.util
import itertools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

import dnc_src
from dnc_src.config.settings import Settings
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.devices import CPU, card, forced_device
from dnc_src.models.episodes import answer_loss, planning_steps
from dnc_src.models.scoring import score
from dnc_src.models.tied.dnc import SharedDNC
from dnc_src.runs.training import using_threads
from dnc_src.training.cohort import order_for, stack_for

from . import cases
from .timing import save, side_by_side

TOLERANCE = 1e-3  # of a gradient's largest entry; near ties in usage may sort differently on two devices
COHORT = 12


def _error(values: Sequence[torch.Tensor], expected: Sequence[torch.Tensor]) -> float:
    return max(float((a - b).abs().max() / b.abs().max()) for a, b in zip(values, expected, strict=True))


def _batch(processor: str, device: torch.device) -> tuple[Any, ...]:
    """A shipped model, and a batch of its last lesson."""
    model, rng = dnc_src.load("shortest_path", "n", processor=processor), np.random.default_rng(0)
    problems = model.task.sample(model.task.lessons[-1], 16, model.settings.architecture.labels, rng, "length_first")
    return model, model.network.to(device), problems, planning_steps(problems, model.budget, rng)


def _gradients(network: torch.nn.Module, loss: torch.Tensor) -> list[torch.Tensor]:
    gradients = torch.autograd.grad(loss, list(network.parameters()), allow_unused=True)
    return [each.detach().cpu() for each in (loss, *gradients) if each is not None]


def behaviour(device: torch.device, backend: str, processor: str) -> tuple[list[torch.Tensor], np.ndarray]:
    """The loss and gradients of one batch, and which of its free-running answers are right."""
    model, network, problems, planning = _batch(processor, device)
    assert isinstance(network, MemoryNetwork)
    network.backend = backend
    for _ in range(3):  # CUDA graphs warm up, record, and only then replay
        values = _gradients(network, answer_loss(network, problems, planning, True, 1.0, np.random.default_rng(0)))
    return values, score(network, model.task, problems, planning[None]).correct


def one_model(device: torch.device) -> dict[str, dict[str, float]]:
    results = {}
    for processor, backend in itertools.product(("dnc", "equivariant"), ("plain", "compiled")):
        expected, right = behaviour(CPU, "fused", processor)
        values, answers = behaviour(device, backend, processor)
        differing = int((answers != right).sum())
        results[f"{processor}, {backend}"] = {"relative_error": _error(values, expected), "other_answers": differing}
    return results


def cohort(
    device: torch.device, run: Settings, network: SharedDNC, problems: Any, planning: np.ndarray, seeds: int = COHORT
) -> tuple[float, Callable[[], object], Callable[[], object]]:
    """How far a stack is from the CPU's kernel, and the work of finding every seed's gradient in each way."""
    stack, ordered = stack_for(run, seeds, device), dnc_src.tasks.get_task(run.task).ordered
    stream = torch.cuda.Stream() if stack.on_card else None
    network.step_clip = stack.template.step_clip
    flat, order = order_for(network, problems, planning, ordered, np.random.default_rng(0))

    def together() -> torch.Tensor:
        with torch.cuda.stream(stream):
            return stack.launch([order] * seeds).cpu()

    def alone() -> list[torch.Tensor]:
        loss = answer_loss(network, problems, planning, ordered, 1.0, np.random.default_rng(0))
        return _gradients(network, loss / stack.batch)

    last = together()[-1]
    error = _error(_gradients(network, last[0] / stack.batch + (flat - flat.detach()) @ last[1:]), alone())
    return error, together, alone


def seconds(device: torch.device) -> dict[str, Any]:
    """Each kind of work on the device, and on one core of its host."""
    model, *batch = _batch("dnc", CPU)
    error, together, alone = cohort(device, model.settings, *batch)
    peer = ["peer"] * bool(importlib.util.find_spec("dnc"))
    kinds = {
        "cohort": {"card": together, "core": alone},
        "dense training": {"core": cases.training_step("reference", "fused", CPU)}
        | {each: cases.training_step("reference", each, device) for each in ["plain", "compiled", *peer]},
    }
    for edges, cells in (150, 200), (600, 1000):
        kinds[f"answers, {edges} edges and {cells} cells"] = {
            name: cases.answering(edges, cells, each) for name, each in (("card", device), ("core", CPU))
        }
    with using_threads(1):
        timed = {name: side_by_side(steps, 3, 3 if "compiled" in steps else 1, 0.1) for name, steps in kinds.items()}
    timed["cohort"]["core"] *= COHORT
    return {"seconds": timed, "cohort": {"relative_error": error, "seeds": COHORT}}


def main() -> None:
    if (device := forced_device() or card()) is None:
        sys.exit("error: torch sees no CUDA device that works")
    os.environ["DNC_DEVICE"] = "cpu"  # so that models stay where they are put
    results: dict[str, Any] = {"device": torch.cuda.get_device_name() if device.type == "cuda" else "cpu"}
    results |= {"one_model": one_model(device)} | seconds(device)
    print(save("bench_gpu.json", results).read_text())
    checks = [results["cohort"], *results["one_model"].values()]
    if any(not each["relative_error"] <= TOLERANCE or each.get("other_answers") for each in checks):
        sys.exit("error: the device disagrees with the CPU")


if __name__ == "__main__":
    main()
