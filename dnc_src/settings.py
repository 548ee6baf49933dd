"""What defines a run, and the profiles that fill it in."""

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from .budget import Budget
from .errors import InputError, require_count, require_number
from .model import Architecture
from .tasks import get_task


@dataclass(frozen=True)
class Recipe:
    batch: int
    learning_rate: float  # of Muon, on the matrices; Adam takes twice this on the biases
    weight_decay: float
    beta: float  # the chance that an answer step is shown the right previous edge and not the model's own
    sampling: str  # of queries in training, where the task has a choice
    warm_up_updates: int
    check_every: int  # updates between measurements of the current lesson
    check_episodes: int
    promote_above: float
    force_after: int  # updates on one lesson before promotion is forced; 0 for never
    final_updates: int  # on the last lesson
    decay_share: float  # the learning rate falls linearly over this share of the final updates

    def __post_init__(self) -> None:
        for name in "batch", "warm_up_updates", "check_every", "check_episodes", "final_updates":
            require_count(name, getattr(self, name), 1, 10**7)
        require_count("force_after", self.force_after, 0, 10**7)
        for name in "learning_rate", "weight_decay", "beta", "promote_above", "decay_share":
            object.__setattr__(self, name, require_number(name, getattr(self, name), 0, 1))  # 1 and 1.0 are one run
        if self.sampling not in ("uniform", "length_first"):
            raise InputError(f"sampling must be 'uniform' or 'length_first', not {self.sampling!r}")


@dataclass(frozen=True)
class Profile:
    architecture: Architecture
    recipe: Recipe
    sizes: tuple[int, ...]  # edges in a size sweep
    sweep_episodes: int
    lesson_episodes: int
    planning_sizes: tuple[int, ...] = (25, 50, 75, 110, 150, 190)  # edges in a sweep over planning steps
    planning_episodes: int = 200
    memory_sizes: tuple[int, ...] = (25, 75, 110, 150, 190, 215, 250, 300, 390, 500, 600)  # with extended memory
    memory_episodes: int = 100


_RECIPE = Recipe(
    batch=64,
    learning_rate=1e-3,
    weight_decay=0.05,
    beta=1.0,
    sampling="uniform",
    warm_up_updates=100,
    check_every=50,
    check_episodes=256,
    promote_above=0.5,
    force_after=2000,
    final_updates=16_000,
    decay_share=0.6,
)
_SIZES = 5, 10, 15, 25, 35, 50, 60, 75, 90, 110, 130, 150, 170, 190, 200, 210, 230, 250

PROFILES = {
    "smoke": Profile(
        Architecture(labels=32, cells=24, width=32, heads=2, units=16, forget_bias=1.0),
        dataclasses.replace(_RECIPE, batch=4, check_every=1, check_episodes=4, force_after=1, final_updates=3),
        sizes=(15, 30, 80),
        sweep_episodes=8,
        lesson_episodes=8,
        planning_sizes=(10, 15),
        planning_episodes=4,
        memory_sizes=(10, 20),
        memory_episodes=4,
    ),
    "quick": Profile(
        Architecture(labels=32, cells=96, width=32, heads=2, units=128, forget_bias=1.0),
        dataclasses.replace(_RECIPE, learning_rate=1.5e-3, force_after=1000, final_updates=2500),
        sizes=(5, 10, 15, 25, 35, 50, 60, 75, 85, 96, 110, 130, 150),
        sweep_episodes=500,
        lesson_episodes=2000,
        planning_sizes=(25, 50, 75, 90),
        memory_sizes=(25, 50, 75, 90, 110, 150, 190),
    ),
    "published": Profile(
        Architecture(labels=64, cells=200, width=64, heads=2, units=192, forget_bias=1.0),
        _RECIPE,
        sizes=_SIZES,
        sweep_episodes=1000,
        lesson_episodes=2000,
    ),
    "paper": Profile(
        Architecture(labels=200, cells=200, width=200, heads=2, units=256, forget_bias=1.0),
        dataclasses.replace(
            _RECIPE,
            beta=0.9,
            check_every=1000,
            check_episodes=512,
            promote_above=0.8,
            force_after=0,
            final_updates=100_000,
        ),
        sizes=_SIZES,
        sweep_episodes=1000,
        lesson_episodes=2000,
    ),
}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; the profiles are {', '.join(PROFILES)}")
    return PROFILES[name]


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run's weights."""

    task: str
    budget: str
    seed: int
    processor: str
    architecture: Architecture
    recipe: Recipe

    @classmethod
    def of(
        cls, task: str, budget: str | int | Budget, seed: int, profile: str, processor: str = "dnc", **changes: Any
    ) -> "Settings":
        """A profile's settings, with `changes` to any field of its architecture or recipe."""
        if processor != "dnc":
            raise InputError(f"unknown processor {processor!r}; the only one is 'dnc'")
        parts: list[Any] = [get_profile(profile).architecture, get_profile(profile).recipe]
        known = [name for part in parts for name in vars(part)]
        if unknown := [name for name in changes if name not in known]:
            raise InputError(f"unknown setting {unknown[0]!r}; the settings are {', '.join(known)}")
        architecture, recipe = (
            dataclasses.replace(part, **{name: changes[name] for name in changes if name in vars(part)})
            for part in parts
        )
        most_nodes = max(lesson.nodes[1] for lesson in get_task(task).lessons)
        if architecture.labels < most_nodes:
            raise InputError(f"the lessons have up to {most_nodes} nodes, so {architecture.labels} labels are too few")
        return cls(
            task, Budget.parse(budget).text, require_count("seed", seed, 0, 2**32 - 1), processor, architecture, recipe
        )

    def __str__(self) -> str:
        return f"{self.task}, p={self.budget}, seed {self.seed}"

    def to_json(self) -> str:
        """Fields at their default are left out, so that adding a field renames no run."""

        def plain(part: Any) -> Any:
            if not dataclasses.is_dataclass(part):
                return int(part)  # a NumPy integer
            values = {field.name: (getattr(part, field.name), field.default) for field in dataclasses.fields(part)}
            return {name: value for name, (value, default) in values.items() if value != default}

        return json.dumps(self, sort_keys=True, default=plain)

    @classmethod
    def from_json(cls, text: str) -> "Settings":
        fields = json.loads(text)
        return cls(
            **fields | {"architecture": Architecture(**fields["architecture"]), "recipe": Recipe(**fields["recipe"])}
        )

    @property
    def name(self) -> str:
        """Safe as a folder name. Only the hash identifies the run; the rest is for people."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", f"{self.task} p {self.budget}"[:48]).strip("_")
        return f"{readable}-seed{self.seed}-{hashlib.sha256(self.to_json().encode()).hexdigest()[:12]}"
