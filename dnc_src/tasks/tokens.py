"""A step's input is a token (first label, second label, phase). Labels count from 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

BLANK = END = 0  # no label in the input; the terminator in the output
PHASES = DESCRIBE, QUERY, PLAN, ANSWER = range(4)
PHASE_NAMES = "description", "query", "planning", "answer"
NUMBERS = 2  # real values that may come with a token, such as a point's coordinates


class Tokens(NamedTuple):
    """A batch of sequences. Steps past a sequence's length are padding and are never run."""

    values: np.ndarray  # (batch, time, 3)
    lengths: np.ndarray  # (batch,)
    numbers: np.ndarray | None = None  # (batch, time, NUMBERS)

    @classmethod
    def of(cls, sequences: Sequence[np.ndarray]) -> Tokens:
        lengths = np.array([len(sequence) for sequence in sequences])
        values = np.zeros((len(sequences), lengths.max(), 3), np.int64)
        for padded, sequence in zip(values, sequences, strict=True):
            padded[: len(sequence)] = sequence
        return cls(values, lengths)

    @property
    def real(self) -> np.ndarray:
        return np.arange(self.values.shape[1]) < self.lengths[:, None]

    @property
    def answering(self) -> np.ndarray:
        return self.real & (self.values[..., 2] == ANSWER)
