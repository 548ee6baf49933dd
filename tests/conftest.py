import os
import shutil
import subprocess
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import settings

from dnc_src.config.registry import PROCESSORS, SETUPS
from dnc_src.models.architecture import Architecture
from dnc_src.tasks import TASKS
from dnc_src.tasks.tokens import Tokens

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def registered():
    """What a test registers ends with it."""
    with patch.dict(TASKS), patch.dict(PROCESSORS), patch.dict(SETUPS):
        yield


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    """Each test has its own run store, on the CPU."""
    monkeypatch.setenv("DNC_BUILD", str(tmp_path / "build"))
    monkeypatch.setenv("DNC_DEVICE", "cpu")
    for name in "DNC_BACKEND", "DNC_FIGURES", "DNC_MEASURED_SINCE":
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "build"


needs_chromium = pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs chromium")


def rendered(page, folder):
    """A page's DOM after its scripts have run, with no network."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    command = ["chromium", *flags.split(), "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses to sandbox as root
    command += [f"--user-data-dir={folder}", "--virtual-time-budget=20000", "--dump-dom", page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def random_tokens(lengths, labels, seed=0):
    """Any label and phase at any step, ending on an answer step."""
    rng = np.random.default_rng(seed)
    sequences = [np.column_stack([rng.integers(0, labels + 1, (n, 2)), rng.integers(0, 4, n)]) for n in lengths]
    for sequence in sequences:
        sequence[-1, 2] = 3
    return Tokens.of(sequences)


@torch.no_grad()
def away_from_the_start(kind, labels, variant="", seed=0):
    """A per-label model with random weights, since at its start values much of it does nothing."""
    torch.manual_seed(seed)
    model = kind(Architecture(labels, 30, labels, 2, 7, write_bias=0, variant=variant))
    for weights in model.parameters():
        weights += 0.1 * torch.randn_like(weights)
    return model
