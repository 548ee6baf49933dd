"""How a run is trained."""

from dataclasses import dataclass

import numpy as np

from dnc_src.errors import InputError, require_count, require_number

_STEPS_AT_FULL_RATE = 200


@dataclass(frozen=True)
class Recipe:
    batch: int
    learning_rate: float  # of Muon or SOAP; Adam, which always moves the biases, takes twice this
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
    symmetric_rate: float = 0.0  # part of the name of runs that release 0.1.0 stored; it cannot be set
    step_clip: float = 0.0  # the largest norm of the gradient that one episode passes back through a step; 0 for any
    optimiser: str = "muon"  # or "soap" or "adam", for the matrices
    unique: bool = True  # whether training graphs are made to have one right answer; if not, the target is any of them
    progressive: float = 0.0  # the share of updates whose gradient stops at a random planning step
    planning_ramp: int = 0  # in early lessons, the most planning steps for each lesson reached; 0 for no limit
    retreat_below: float = 0.0  # a check under this share of the last good one restores that, at half the rate
    restart_below: float = 0.0  # a first check of the last lesson under this starts over with new weights

    def __post_init__(self) -> None:
        for name in "batch", "warm_up_updates", "check_every", "check_episodes", "final_updates":
            require_count(name, getattr(self, name), 1, 10**7)
        for name in "force_after", "planning_ramp":
            require_count(name, getattr(self, name), 0, 10**7)
        if not isinstance(self.unique, bool):
            raise InputError(f"unique must be true or false, not {self.unique!r}")
        shares = "beta", "promote_above", "decay_share", "progressive", "retreat_below", "restart_below"
        for name in "learning_rate", "weight_decay", "symmetric_rate", *shares:
            object.__setattr__(self, name, require_number(name, getattr(self, name), 0, 1))  # 1 and 1.0 are one run
        object.__setattr__(self, "step_clip", require_number("step_clip", self.step_clip, 0, 10**6))
        if self.optimiser not in ("muon", "soap", "adam"):
            raise InputError(f"optimiser must be 'muon', 'soap' or 'adam', not {self.optimiser!r}")
        if self.sampling not in ("uniform", "length_first", "sideways"):
            raise InputError(f"sampling must be 'uniform', 'length_first' or 'sideways', not {self.sampling!r}")

    def ramped(self, planning: np.ndarray, lesson: int, lessons: int) -> np.ndarray:
        """A batch's planning steps, shortened in proportion. A long budget doubles from lesson to lesson at the end."""
        most = max(self.planning_ramp * lesson, planning.max() >> (lessons - lesson))
        return -(-planning * most // planning.max()) if self.planning_ramp and most < planning.max() else planning

    def rate_for(self, planning: np.ndarray) -> float:
        """With a ramp, a factor on the learning rate: over a long plan, a small change of weights adds up."""
        return min(1, _STEPS_AT_FULL_RATE / max(1, planning.mean())) if self.planning_ramp else 1
