"""The profiles: a model size, a recipe, the runs that the book uses, and how finely they are measured."""

from dataclasses import dataclass, replace

from . import setups
from .errors import InputError
from .processor import Architecture
from .recipe import Recipe
from .setups import ANY_TASK, Setup, Setups
from .survey_setups import SURVEY


@dataclass(frozen=True)
class Profile:
    architecture: Architecture
    recipe: Recipe
    setups: Setups
    main_seeds: int = 1

    lesson_episodes: int = 1000
    sizes: tuple[int, ...] = (5, 15, 25, 35, 50, 60, 75, 90, 110, 130, 150, 190, 210)  # edges in a sweep
    sweep_episodes: int = 200
    planning_sizes: tuple[int, ...] = (25, 50, 75, 110, 150, 190)  # in a sweep over planning steps
    planning_episodes: int = 96
    memory_sizes: tuple[int, ...] = (25, 75, 150, 190, 215, 300, 390, 600)  # with extended memory
    memory_episodes: int = 48
    far_sizes: tuple[int, ...] = (75, 150, 300, 600, 2400)  # for models that take any number of labels
    far_episodes: int = 500
    lengths: tuple[int, ...] = (3, 5, 8, 11, 15, 20)  # of paths
    survey_episodes: int = 1000

    def setup(self, processor: str, task: str) -> Setup:
        default = Setup() if processor == "dnc" else Setup(setups.WITHOUT_ORBITS)
        return self.setups.get((processor, task)) or self.setups.get((processor, ANY_TASK)) or default

    def seeds(self, processor: str, task: str, budget: str) -> range:
        return range(self.main_seeds if budget in self.setup(processor, task).main_budgets else 1)

    @property
    def processors(self) -> list[str]:
        return list(dict.fromkeys(processor for processor, _ in self.setups))

    def tasks(self, processor: str) -> list[str]:
        """Those on which the book trains this processor."""
        return [task for each, task in self.setups if each == processor and task != ANY_TASK]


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
_GROWING: list[setups.Changes] = [  # all at once, the model would lose what it has learned
    {"labels": 32, "width": 32, "final_updates": 500},
    {"labels": 48, "width": 48, "final_updates": 500},
    {"final_updates": 1000},
    {"final_updates": 1000, "batch": 64},
]
_BEYOND = setups.EQUIVARIANT | SURVEY

PROFILES = {
    "smoke": Profile(
        Architecture(labels=32, cells=24, width=32, heads=2, units=48),
        replace(_RECIPE, batch=4, check_every=1, check_episodes=4, force_after=1, final_updates=3),
        setups.for_smoke(setups.paths(3) | setups.cuts([{}], 3) | _BEYOND),
        lesson_episodes=8,
        sizes=(20, 30, 80),
        sweep_episodes=8,
        planning_sizes=(16, 20),
        planning_episodes=4,
        memory_sizes=(16, 30),
        memory_episodes=4,
        far_sizes=(20, 100),
        far_episodes=4,
        lengths=(3, 8),
        survey_episodes=4,
    ),
    "quick": Profile(
        Architecture(labels=32, cells=128, width=32, heads=2, units=112),
        replace(_RECIPE, force_after=250, final_updates=800),
        setups.paths(800) | setups.cuts([{"final_updates": 300}], 100) | _BEYOND,
        sizes=(5, 15, 25, 35, 50, 60, 75, 85, 96, 110, 130, 150),
        planning_sizes=(25, 50, 75, 85, 96),
        memory_sizes=(25, 50, 75, 85, 96, 130, 190, 250),
        far_sizes=(75, 150, 300),
        far_episodes=200,
    ),
    "published": Profile(
        Architecture(labels=64, cells=200, width=64, heads=2, units=208),
        _RECIPE,
        setups.paths(_RECIPE.final_updates) | setups.cuts(_GROWING, 400) | _BEYOND,
        main_seeds=3,
    ),
    "unshared": Profile(
        Architecture(labels=64, cells=200, width=64, heads=2, units=192), _UNSHARED, {("dnc", "shortest_path"): Setup()}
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
        setups.paths(100_000) | {("dnc", "mincut"): Setup(budgets=setups.CUT_BUDGETS)} | _BEYOND,
    ),
}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; the profiles are {', '.join(PROFILES)}")
    return PROFILES[name]
