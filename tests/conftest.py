import numpy as np
import pytest
import torch
from hypothesis import settings

from dnc_src.tokens import Tokens

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    """Each test has its own run store, on the CPU."""
    monkeypatch.setenv("DNC_BUILD", str(tmp_path / "build"))
    monkeypatch.setenv("DNC_DEVICE", "cpu")
    for name in "DNC_BACKEND", "DNC_MEASURED_SINCE":
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "build"


def random_tokens(lengths, labels, seed=0):
    """Any label and phase at any step, ending on an answer step."""
    rng = np.random.default_rng(seed)
    sequences = [np.column_stack([rng.integers(0, labels + 1, (n, 2)), rng.integers(0, 4, n)]) for n in lengths]
    for sequence in sequences:
        sequence[-1, 2] = 3
    return Tokens.of(sequences)
