"""Processors and their recipes by name, and the way from a caller's arguments to settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from dnc_src.errors import InputError, require_count
from dnc_src.models.architecture import Architecture
from dnc_src.models.dnc import DNC
from dnc_src.models.processor import Processor
from dnc_src.models.tied.dnc import SharedDNC, TiedDNC
from dnc_src.tasks import BUILT_IN_TASKS, TASKS
from dnc_src.tasks.budget import Budget, parse_budgets

from . import recipes
from .profiles import get_profile
from .request import Request
from .settings import Settings

_SEEDS_OF_A_NEW_BUDGET = 8  # where the book's own budgets have as many
_USUAL_SEEDS = frozendict({"10": 1, "n": 1})


class Setup(NamedTuple):
    recipe: Callable[[Request], Settings]
    seeds: Mapping[str, int] = _USUAL_SEEDS  # of each budget that the book trains
    budget: str = "n"  # where a caller names none


# By the name that a run stores. Callers say "dnc", and the recipe chooses the weights' form.
PROCESSORS: dict[str, type[Processor]] = {"dnc": DNC, "dense_dnc": DNC, "tied_dnc": TiedDNC, "shared_dnc": SharedDNC}
# By processor and task, where None is any other task.
SETUPS: dict[tuple[str, str | None], Setup] = {
    ("dnc", "shortest_path"): Setup(recipes.dnc, recipes.PATH_SEEDS),
    ("dnc", "mincut"): Setup(recipes.dnc_for_cuts, recipes.CUT_SEEDS),
    ("dnc", None): Setup(recipes.dnc),
    ("tied_dnc", None): Setup(recipes.tied),
    ("shared_dnc", None): Setup(recipes.tied),
    ("dense_dnc", None): Setup(recipes.dense_dnc),
}
BUILT_IN_PROCESSORS: set[str] = set()


def seal() -> None:
    """Mark all that is registered so far as the package's own. Every process knows it, and it cannot be replaced."""
    BUILT_IN_TASKS.update(TASKS)
    BUILT_IN_PROCESSORS.update(PROCESSORS)


def register_processor(name: str, processor: type[Processor]) -> None:
    """Make `processor=name` work, in this process. Registering it again replaces it."""
    if name in BUILT_IN_PROCESSORS:
        raise InputError(f"{name!r} is the name of one of the package's processors; give yours another")
    PROCESSORS[name] = processor


def register_recipe(
    processor: str,
    recipe: Callable[[Request], Settings],
    task: str | None = None,
    seeds: Mapping[str, int] = _USUAL_SEEDS,
    budget: str = "n",
) -> None:
    """Say how a processor is trained on one task, or on any, and its default budget and seeds of each budget."""
    SETUPS[processor, task] = Setup(recipe, {Budget.parse(each).text: count for each, count in seeds.items()}, budget)


def get_processor(name: str) -> type[Processor]:
    if name not in PROCESSORS:
        raise InputError(f"unknown processor {name!r}; the processors are {', '.join(PROCESSORS)}")
    return PROCESSORS[name]


def new_network(processor: str, architecture: Architecture, seed: int = 0) -> Processor:
    with torch.random.fork_rng(devices=[]):  # torch's own layers draw from its global generator
        torch.default_generator.manual_seed(seed)
        return get_processor(processor)(architecture, seed)


def _setup(processor: str, task: str) -> Setup:
    get_processor(processor)
    return SETUPS.get((processor, task)) or SETUPS.get((processor, None)) or Setup(recipes.dense)


def default_budget(task: str, processor: str) -> str:
    return _setup(processor, task).budget


def settings_for(
    task: str, budget: str | int | Budget, seed: int, profile: str, processor: str = "dnc", **changes: Any
) -> Settings:
    """A run's settings, with `changes` to any field of its architecture or recipe."""
    budget, seed = Budget.parse(budget).text, require_count("seed", seed, 0, 2**32 - 1)
    return _setup(processor, task).recipe(Request(task, budget, seed, get_profile(profile).name, processor, changes))


def grid(
    tasks: str | Sequence[str],
    budgets: str | int | Sequence[str | int] | None,
    seeds: int | Sequence[int] | None,
    profile: str,
    processor: str = "dnc",
    **changes: Any,
) -> list[Settings]:
    """Settings for every combination. Without budgets or seeds, those that the book uses in this profile."""
    runs = []
    for task in [tasks] if isinstance(tasks, str) else tasks:
        usual = _USUAL_SEEDS if (profile, processor) == ("unshared", "dnc") else _setup(processor, task).seeds
        for budget in parse_budgets(usual if budgets is None else budgets):
            count = min(
                usual.get(budget.text, min(max(usual.values()), _SEEDS_OF_A_NEW_BUDGET)),
                get_profile(profile).most_seeds,
            )
            chosen: Any = (
                range(count) if seeds is None else seeds if isinstance(seeds, list | tuple | range) else [seeds]
            )
            runs += [settings_for(task, budget, seed, profile, processor, **changes) for seed in chosen]
    if not runs:
        raise InputError("give at least one task and one seed")
    return list(dict.fromkeys(runs))


def book_subjects(profile: str) -> list[tuple[str, str]]:
    """Each processor and task that the book trains in this profile."""
    return [("dnc", "shortest_path")] if profile == "unshared" else [(name, task) for name, task in SETUPS if task]
