"""What defines a run, and the name that follows from it."""

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from dnc_src.models.architecture import Architecture

from .recipe import Recipe


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run's weights."""

    task: str
    budget: str
    seed: int
    processor: str
    architecture: Architecture
    recipe: Recipe
    fingerprint: str = ""  # of any code that is the user's own or was edited, so that it finds no stale weights
    start: Settings | None = None  # the run whose finished weights this one starts from

    def __str__(self) -> str:
        return f"{self.task}, p={self.budget}, seed {self.seed}"

    def to_json(self) -> str:
        """As stored and hashed. Fields at their default are left out, so that adding a field renames no run."""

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
    def any_seed(self) -> Settings:
        """What all seeds of this run have in common."""
        return dataclasses.replace(self, seed=0, start=None)

    @property
    def name(self) -> str:
        """The run's folder. Only the hash identifies the run; the rest is for people."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", f"{self.task} p {self.budget}"[:48]).strip("_")
        return f"{readable}-seed{self.seed}-{hashlib.sha256(self.to_json().encode()).hexdigest()[:12]}"
