"""How a run is trained."""

from dataclasses import dataclass

from .errors import InputError, require_count, require_number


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
    symmetric_rate: float = 0.0  # of Adam, on the directions that renaming labels leaves alone; 0 for no such steps
    soap: bool = False  # whether those steps are SOAP's and not Adam's

    @property
    def is_symmetric(self) -> bool:
        """Whether the weights stay exactly the same under any renaming of the labels."""
        return self.symmetric_rate > 0 and self.learning_rate == 0

    def __post_init__(self) -> None:
        for name in "batch", "warm_up_updates", "check_every", "check_episodes", "final_updates":
            require_count(name, getattr(self, name), 1, 10**7)
        require_count("force_after", self.force_after, 0, 10**7)
        if not isinstance(self.soap, bool):
            raise InputError(f"soap must be true or false, not {self.soap!r}")
        for name in "learning_rate", "weight_decay", "beta", "promote_above", "decay_share", "symmetric_rate":
            object.__setattr__(self, name, require_number(name, getattr(self, name), 0, 1))  # 1 and 1.0 are one run
        if self.sampling not in ("uniform", "length_first"):
            raise InputError(f"sampling must be 'uniform' or 'length_first', not {self.sampling!r}")
