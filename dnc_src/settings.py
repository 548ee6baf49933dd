"""What defines a run, and the name that follows from it."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .budget import Budget, parse_budgets
from .errors import InputError, require_count
from .processor import Architecture
from .profiles import get_profile
from .recipe import Recipe
from .registry import fingerprint
from .tasks import get_task


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run's weights."""

    task: str
    budget: str
    seed: int
    processor: str
    architecture: Architecture
    recipe: Recipe
    fingerprint: str = ""  # of a user's own task or processor, so that an edited one finds no stale weights
    start: Settings | None = None  # the run whose finished weights this one starts from

    @classmethod
    def of(
        cls, task: str, budget: str | int | Budget, seed: int, profile: str, processor: str = "dnc", **changes: Any
    ) -> Settings:
        """A profile's settings, with `changes` to any field of its architecture or recipe."""
        chosen, budget = get_profile(profile), Budget.parse(budget).text
        seed = require_count("seed", seed, 0, 2**32 - 1)
        known = [*vars(chosen.architecture), *vars(chosen.recipe)]
        if unknown := [name for name in changes if name not in known]:
            raise InputError(f"unknown setting {unknown[0]!r}; the settings are {', '.join(known)}")
        setup = chosen.setup(processor, task)
        processor = setup.processor or processor

        def changed(task: str, budget: str, values: dict[str, Any], start: Settings | None) -> Settings:
            parts: list[Any] = [chosen.architecture, chosen.recipe]
            architecture, recipe = (
                dataclasses.replace(part, **{name: values[name] for name in values if name in vars(part)})
                for part in parts
            )
            most_nodes = max(lesson.nodes[1] for lesson in get_task(task).lessons)
            if architecture.labels < most_nodes:
                raise InputError(f"the lessons have up to {most_nodes} nodes: {architecture.labels} labels are too few")
            if recipe.symmetric_rate and processor != "dnc":
                raise InputError(f"symmetric_rate must be 0 for the processor {processor!r}")
            identity = fingerprint(task, processor, architecture)
            return cls(task, budget, seed, processor, architecture, recipe, identity, start)

        start, shape = None, {name: value for name, value in changes.items() if name in vars(chosen.architecture)}
        for stage in setup.warm_ups:
            start = changed(stage.task, stage.budget, setup.changes | shape | stage.changes, start)
        if budget in setup.continues:
            start = cls.of(task, setup.continues[budget], seed, profile, processor, **changes)
            changes = shape  # the rest went to the run that this one continues
        return changed(task, budget, setup.changes | setup.by_budget.get(budget, {}) | changes, start)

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
    def from_json(cls, text: str) -> Settings:
        fields = json.loads(text)
        parts = {"architecture": Architecture(**fields["architecture"]), "recipe": Recipe(**fields["recipe"])}
        start = cls.from_json(json.dumps(fields["start"])) if "start" in fields else None
        return cls(**fields | parts | {"start": start})

    @property
    def name(self) -> str:
        """Safe as a folder name. Only the hash identifies the run; the rest is for people."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", f"{self.task} p {self.budget}"[:48]).strip("_")
        return f"{readable}-seed{self.seed}-{hashlib.sha256(self.to_json().encode()).hexdigest()[:12]}"


def grid(
    tasks: str | Sequence[str],
    budgets: str | int | Sequence[str | int] | None,
    seeds: int | Sequence[int] | None,
    profile: str,
    processor: str = "dnc",
    **changes: Any,
) -> list[Settings]:
    """Every combination. Without budgets or seeds, those that the book uses in this profile."""
    chosen = get_profile(profile)
    given_seeds: Any = seeds if isinstance(seeds, list | tuple | range) else [seeds]
    runs = [
        Settings.of(task, budget, seed, profile, processor, **changes)
        for task in ([tasks] if isinstance(tasks, str) else tasks)
        for budget in parse_budgets(chosen.setup(processor, task).budgets if budgets is None else budgets)
        for seed in (chosen.seeds(processor, task, budget.text) if seeds is None else given_seeds)
    ]
    if not runs:
        raise InputError("give at least one task and one seed")
    return list(dict.fromkeys(runs))
