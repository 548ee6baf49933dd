"""The profiles: a model size, a recipe, the runs that the book uses, and how finely they are measured."""

from dataclasses import dataclass, field, replace
from typing import Any

from .errors import InputError
from .processor import Architecture
from .recipe import Recipe

Changes = dict[str, Any]  # to fields of an architecture or a recipe

_BOOK_BUDGETS = {
    "shortest_path": "10, n, 25, 75, 200, n**2, 45, randint(20, 75), n + randint(0, 50)",
    "mincut": "10, n, 75, 200",
}


@dataclass(frozen=True)
class Profile:
    architecture: Architecture
    recipe: Recipe
    task_changes: dict[str, Changes] = field(default_factory=dict)
    budget_changes: dict[str, Changes] = field(default_factory=dict)
    warm_ups: dict[str, tuple[str, str, Changes]] = field(default_factory=dict)  # task and budget of a shared start
    budgets: dict[str, str] = field(default_factory=_BOOK_BUDGETS.copy)
    main_seeds: int = 1  # for Shortest Path with p=10 and p=n

    lesson_episodes: int = 2000
    sizes: tuple[int, ...] = (5, 15, 25, 35, 50, 60, 75, 90, 110, 130, 150, 170, 190, 210, 250)  # edges in a sweep
    sweep_episodes: int = 300
    planning_sizes: tuple[int, ...] = (25, 50, 75, 110, 150, 190)  # in a sweep over planning steps
    planning_episodes: int = 128
    memory_sizes: tuple[int, ...] = (25, 75, 150, 190, 215, 300, 390, 600)  # with extended memory
    memory_episodes: int = 64

    def seeds(self, task: str, budget: str) -> range:
        return range(self.main_seeds if task == "shortest_path" and budget in ("10", "n") else 1)


_RECIPE = Recipe(
    batch=32,
    learning_rate=2e-4,
    symmetric_rate=0.02,
    weight_decay=0.05,
    beta=1.0,
    sampling="uniform",
    warm_up_updates=30,
    check_every=25,
    check_episodes=128,
    promote_above=0.8,
    force_after=500,
    final_updates=1200,
    decay_share=0.6,
)
_UNSHARED = replace(
    _RECIPE,
    batch=64,
    learning_rate=1e-3,
    symmetric_rate=0.0,
    warm_up_updates=100,
    check_every=50,
    check_episodes=256,
    promote_above=0.5,
    force_after=2000,
    final_updates=16_000,
)
_MINCUT = {
    "units": 400,
    "heads": 3,
    "learning_rate": 0,
    "symmetric_rate": 0.004,
    "soap": True,
    "force_after": 25,
    "final_updates": 1000,
}
_WARM_UP = "mincut_warm_up", "randint(8,16)"
_WARM_UP_CHANGES = {
    "symmetric_rate": 0.01,
    "check_every": 100,
    "promote_above": 0.6,
    "force_after": 800,
    "final_updates": 11_000,
    "decay_share": 1,
}


def _cut_short(final_updates: int) -> dict[str, Changes]:
    """The paper gives its quadratic model 3% of the last lesson."""
    return {"n**2": {"final_updates": round(0.03 * final_updates)}}


PROFILES = {
    "smoke": Profile(
        Architecture(labels=32, cells=24, width=32, heads=2, units=48),
        replace(_RECIPE, batch=4, check_every=1, check_episodes=4, force_after=1, final_updates=3),
        warm_ups={"mincut": ("mincut_warm_up", "2", {})},
        lesson_episodes=8,
        sizes=(20, 30, 80),
        sweep_episodes=8,
        planning_sizes=(16, 20),
        planning_episodes=4,
        memory_sizes=(16, 30),
        memory_episodes=4,
    ),
    "quick": Profile(
        Architecture(labels=32, cells=128, width=32, heads=2, units=112),
        replace(_RECIPE, force_after=250, final_updates=800),
        task_changes={"mincut": _MINCUT | {"units": 144, "final_updates": 200}},
        budget_changes=_cut_short(800),
        warm_ups={"mincut": (*_WARM_UP, _WARM_UP_CHANGES | {"force_after": 400, "final_updates": 1500})},
        sizes=(5, 15, 25, 35, 50, 60, 75, 85, 96, 110, 130, 150),
        planning_sizes=(25, 50, 75, 85, 96),
        memory_sizes=(25, 50, 75, 85, 96, 130, 190, 250),
    ),
    "published": Profile(
        Architecture(labels=64, cells=200, width=64, heads=2, units=208),
        _RECIPE,
        task_changes={"mincut": _MINCUT},
        budget_changes=_cut_short(_RECIPE.final_updates),
        warm_ups={"mincut": (*_WARM_UP, _WARM_UP_CHANGES)},
        main_seeds=3,
    ),
    "unshared": Profile(
        Architecture(labels=64, cells=200, width=64, heads=2, units=192), _UNSHARED, budgets={"shortest_path": "10, n"}
    ),
    "paper": Profile(
        Architecture(labels=200, cells=200, width=200, heads=2, units=256),
        replace(
            _UNSHARED,
            beta=0.9,
            check_every=1000,
            check_episodes=512,
            promote_above=0.8,
            force_after=0,
            final_updates=100_000,
        ),
        budget_changes=_cut_short(100_000),
    ),
}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; the profiles are {', '.join(PROFILES)}")
    return PROFILES[name]
