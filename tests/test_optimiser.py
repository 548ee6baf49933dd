import copy
import dataclasses

import pytest
import torch

from dnc_src.model import DNC
from dnc_src.optimiser import Optimiser
from dnc_src.profiles import PROFILES


@pytest.mark.parametrize("capabilities", [{"avx512_bf16": True}, {}])
def test_steps_like_torchs_muon(capabilities, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    smoke, generator = PROFILES["smoke"], torch.Generator().manual_seed(0)
    start = DNC(smoke.architecture)
    ours, theirs = copy.deepcopy(start), copy.deepcopy(start)
    recipe = dataclasses.replace(smoke.recipe, symmetric_rate=0)
    optimiser = Optimiser(ours, recipe)
    matrices = {name: theirs.get_parameter(name) for name in optimiser.momenta}
    rates = smoke.recipe.learning_rate, smoke.recipe.weight_decay
    muon = torch.optim.Muon(matrices.values(), *rates, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
            b.grad = 1e-3 * torch.randn(a.shape, generator=generator)  # small enough to escape clipping
            a.grad = b.grad.clone()
        assert optimiser.step(1.0, loss=0.0)
        muon.step()
    for name, expected in matrices.items():
        error = (ours.get_parameter(name) - expected).norm() / (expected - start.get_parameter(name)).norm()
        assert error < (1e-4 if capabilities else 0.05)
