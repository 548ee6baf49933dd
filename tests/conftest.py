import os
import shutil
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import settings
from playwright.sync_api import sync_playwright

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


@pytest.fixture
def page():
    """A browser tab. `page.faults` lists its console errors, and its requests for anything but files."""
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        tab = playwright.chromium.launch(executable_path=chromium, args=offline).new_page()
        tab.faults = []
        tab.on("console", lambda message: message.type == "error" and tab.faults.append(message.text))
        tab.on("pageerror", lambda error: tab.faults.append(str(error)))
        tab.on("request", lambda asked: asked.url.startswith(("file:", "data:")) or tab.faults.append(asked.url))
        yield tab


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
