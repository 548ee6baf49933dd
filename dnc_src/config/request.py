"""What a caller asks for, which a recipe function turns into a run's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture
from dnc_src.tasks import get_task

from .recipe import Recipe
from .settings import Settings

_CHANGEABLE = [field.name for field in fields(Architecture) + fields(Recipe) if field.name != "symmetric_rate"]


@dataclass(frozen=True)
class Request:
    task: str
    budget: str
    seed: int
    profile: str
    processor: str
    changes: Mapping[str, Any]  # the caller's, to fields of the architecture or the recipe

    def __post_init__(self) -> None:
        if unknown := [name for name in self.changes if name not in _CHANGEABLE]:
            raise InputError(f"unknown setting {unknown[0]!r}; the settings are {', '.join(_CHANGEABLE)}")

    def changed[Part: (Architecture, Recipe)](self, part: Part) -> Part:
        """An architecture or a recipe with the caller's changes."""
        return replace(part, **{name: value for name, value in self.changes.items() if name in vars(part)})

    def settings(
        self, architecture: Architecture, recipe: Recipe, processor: str = "", start: Settings | None = None
    ) -> Settings:
        """The run that was asked for, with these defaults. `processor` names one that is trained in its place."""
        architecture, recipe = self.changed(architecture), self.changed(self._for_profile(recipe))
        if architecture.labels < (nodes := get_task(self.task).most_nodes):
            raise InputError(f"the lessons have up to {nodes} nodes: {architecture.labels} labels are too few")
        return Settings(
            self.task, self.budget, self.seed, processor or self.processor, architecture, recipe, start=start
        )

    def warm_up(self, task: str, budget: str) -> Request:
        """For a run that this one starts from. The caller's changes do not apply to it."""
        return replace(self, task=task, budget="2" if self.profile == "smoke" else budget, changes={})

    def _for_profile(self, recipe: Recipe) -> Recipe:
        if self.profile != "smoke":
            return recipe
        recipe = replace(recipe, restart_below=0)
        return replace(
            recipe, batch=4, check_every=1, check_episodes=4, promote_above=0.8, force_after=1, final_updates=3
        )
