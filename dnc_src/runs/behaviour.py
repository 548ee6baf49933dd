"""Names runs and measurements by how the code behaves, so that an edit never finds a stale result.

Each part of the code has a digest of its probe. data/behaviour.json lists those of the released code, which add
nothing to a run's name: after an edit is reverted, the shipped runs are found again.
"""

import functools
import hashlib
import json
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import torch

from dnc_src.config.registry import BUILT_IN_PROCESSORS, get_processor
from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.edits import code_state
from dnc_src.paths import SHIPPED
from dnc_src.tasks import Task, get_task

from . import probes

RELEASED_FILE = SHIPPED / "behaviour.json"
_FIXED_PATHS = probes.FixedPaths()


@functools.lru_cache(maxsize=32)
def _known_digests(code: Hashable) -> dict[Hashable, str]:
    return {}


def _known_for(processor: type, task: type) -> dict[Hashable, str]:
    """The digests that were found since the package's code, or that of these classes, was last replaced."""
    own = {each.__module__ for each in (*processor.__mro__, *task.__mro__)}
    names = sorted(name for name in list(sys.modules) if name in own or name.startswith("dnc_src."))
    return _known_digests(code_state(*(sys.modules[name] for name in names)))


_look_up: ContextVar[Callable[[type, type], dict[Hashable, str]]] = ContextVar("look_up", default=_known_for)


@contextmanager
def looking_for_edits_once() -> Iterator[None]:
    """For a loop over many runs. Looking takes longer than recalling a model's measurements does."""
    with _look_up.set(functools.cache(_known_for)):
        yield


def _hash(values: Any, digits: int = 6) -> str:
    rounded = json.loads(json.dumps(values), parse_float=lambda text: f"{float(text):.{digits}g}")
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:12]


def _prober(task: Task, processor: str) -> Callable[..., str]:
    """A function that gives a probe's digest, and runs it again only after code was replaced."""
    kind = get_processor(processor)
    known = _look_up.get()(kind, type(task))

    def digest(probe: Callable[..., Any], *arguments: Any) -> str:
        key = probe, arguments, processor in arguments and kind, task in arguments and repr(task.lessons)
        if key not in known:
            try:
                with probes.precision(torch.float64):
                    known[key] = _hash(probe(*arguments))
            except RuntimeError:
                if processor in BUILT_IN_PROCESSORS:
                    raise
                with probes.precision(torch.float32):  # a user's processor may insist on it
                    known[key] = _hash(probe(*arguments), digits=4)
        return known[key]

    return digest


def _subjects(processor: str, architecture: Architecture, task: Task) -> dict[str, tuple[str, Architecture, Task]]:
    """The models to probe. The package's own are probed small and a variant at a time, so that all can be listed."""
    if processor not in BUILT_IN_PROCESSORS:
        return {processor: (processor, architecture, task)}
    if get_processor(processor).has_own_tasks:
        name = f"{processor} on {task.name} {architecture.variant}".strip()
        return {name: (processor, replace(probes.SMALL, variant=architecture.variant), task)}
    return {
        f"{processor} {variant}".strip(): (processor, replace(probes.SMALL, variant=variant), _FIXED_PATHS)
        for variant in sorted({"", *architecture.variant.split(",")})
    }


def _has_memory(settings: Settings) -> bool:
    return issubclass(get_processor(settings.processor), MemoryNetwork)


def training_digests(settings: Settings) -> dict[str, str]:
    """A digest of each part that decides a run's weights."""
    task, optimiser = get_task(settings.task), settings.recipe.optimiser
    digest, models = _prober(task, settings.processor), _subjects(settings.processor, settings.architecture, task)
    return {
        f"task {task.name}": digest(probes.draws, task),
        f"trainer {optimiser}": digest(probes.training, optimiser),
        **({"memory": digest(probes.equations)} if _has_memory(settings) else {}),
        **{f"processor {name}": digest(probes.learning, *model) for name, model in models.items()},
    }


def measuring_digest(settings: Settings, task: Task) -> str:
    """A digest of all that decides whether given weights get given problems right."""
    digest, models = _prober(task, settings.processor), _subjects(settings.processor, settings.architecture, task)
    answers = [digest(probes.answering, *model) for model in models.values()]
    answers += [digest(probes.equations)] if _has_memory(settings) else []
    return _hash([digest(probes.scoring), digest(probes.verdicts, task), answers])


@functools.cache
def released() -> dict[str, str]:
    try:
        return json.loads(RELEASED_FILE.read_bytes())
    except ValueError:
        raise InputError(f"{RELEASED_FILE} is damaged; restore it") from None


def edited_parts(settings: Settings) -> dict[str, str]:
    """The digests of the parts that are the user's own, or behave otherwise than in the released code."""
    return {part: digest for part, digest in training_digests(settings).items() if released().get(part) != digest}


def stamped(settings: Settings) -> Settings:
    """The settings with a fingerprint of any code that is edited or the user's own, which renames the run."""
    edited, start = edited_parts(settings), settings.start and stamped(settings.start)
    return replace(settings, fingerprint=_hash(edited) if edited else "", start=start)
