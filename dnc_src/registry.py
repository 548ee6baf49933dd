"""Processors by name, and the way in for a user's own task or processor."""

import hashlib
import pkgutil

import numpy as np
import torch

from .episodes import answer_loss
from .errors import InputError
from .model import DNC
from .processor import Architecture, Processor
from .tasks import SURVEY_TASKS, TASKS, Task, get_task

# Those that are not the paper's are imported when first used.
PROCESSORS: dict[str, type[Processor] | str] = {
    "dnc": DNC,
    "shared_dnc": "dnc_src.equivariant.shared_dnc:SharedDNC",
    "tied_dnc": "dnc_src.equivariant.shared_dnc:TiedDNC",
    "equivariant": "dnc_src.equivariant.model:Equivariant",
    "dnc_with_numbers": "dnc_src.survey.dnc_with_numbers:DNCWithNumbers",
    "lstm": "dnc_src.survey.lstm:LSTM",
    "attention_lstm": "dnc_src.survey.attention_lstm:AttentionLSTM",
    "pointer": "dnc_src.survey.pointer:PointerNetwork",
    "ntm": "dnc_src.survey.ntm:NTM",
    "nutm": "dnc_src.survey.nutm:NUTM",
    "rmc": "dnc_src.survey.rmc:RMC",
    "stm": "dnc_src.survey.stm:STM",
    "entnet": "dnc_src.survey.entnet:EntNet",
    "rim": "dnc_src.survey.rim:RIM",
    "uniform_writing": "dnc_src.survey.uniform_writing:UniformWriting",
    "cached_writing": "dnc_src.survey.cached_writing:CachedWriting",
    "mpnn_max": "dnc_src.survey.graph_executor:MaxExecutor",
    "mpnn_mean": "dnc_src.survey.graph_executor:MeanExecutor",
    "mpnn_sum": "dnc_src.survey.graph_executor:SumExecutor",
    "gat": "dnc_src.survey.graph_executor:AttentionExecutor",
    "nee": "dnc_src.survey.execution_engines:ExecutionEngines",
}
_OWN_TASKS, _OWN_PROCESSORS = frozenset([*TASKS, *SURVEY_TASKS]), frozenset(PROCESSORS)


def register_task(task: Task) -> None:
    """Make `task.name` work wherever a task is named, in this process. Registering it again replaces it."""
    if task.name in _OWN_TASKS:
        raise InputError(f"{task.name!r} is the name of one of the package's tasks; give yours another")
    TASKS[task.name] = task


def register_processor(name: str, processor: type[Processor]) -> None:
    """Make `processor=name` work, in this process. Registering it again replaces it."""
    if name in _OWN_PROCESSORS:
        raise InputError(f"{name!r} is the name of one of the package's processors; give yours another")
    PROCESSORS[name] = processor


def get_processor(name: str) -> type[Processor]:
    if name not in PROCESSORS:
        raise InputError(f"unknown processor {name!r}; the processors are {', '.join(PROCESSORS)}")
    return pkgutil.resolve_name(found) if isinstance(found := PROCESSORS[name], str) else found


def new_network(processor: str, architecture: Architecture, seed: int = 0) -> Processor:
    with torch.random.fork_rng(devices=[]):  # torch's own layers draw from its global generator
        torch.default_generator.manual_seed(seed)
        return get_processor(processor)(architecture, seed)


def fingerprint(task_name: str, processor: str, architecture: Architecture) -> str:
    """A hash of what a user's task draws and of what a user's processor computes; empty for the package's own."""
    if task_name in _OWN_TASKS and processor in _OWN_PROCESSORS:
        return ""
    task, rng = get_task(task_name), np.random.default_rng(0)
    behaviour: list[object] = [task.ordered]
    for lesson in task.lessons:
        problems = task.sample(lesson, 32, architecture.labels, rng, task.samplings[0], unique=True)
        behaviour += [(each.edges.tolist(), each.query.tolist(), each.answer.tolist()) for each in problems]
        behaviour += [each.numbers.tolist() for each in problems if each.numbers is not None]
    if processor not in _OWN_PROCESSORS:
        with torch.no_grad():
            network = new_network(processor, architecture)
            behaviour.append(f"{answer_loss(network, problems, np.full(32, 2), task.ordered, 1.0, rng):.5g}")
    return hashlib.sha256(repr(behaviour).encode()).hexdigest()[:12]
