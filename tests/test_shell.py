import os
import subprocess
import sys

import pytest
import torch

from dnc_src.__main__ import main
from dnc_src.shell import parse_assignments


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("False", False),
        ("false", False),
        ("TRUE", True),
        ("None", None),
        ("1e-3", 0.001),
        ("[[1, 1.0], [2, null]]", [[1, 1.0], [2, None]]),
        ('{"a": true}', {"a": True}),
        ("10,25", "10,25"),
        ("n**2", "n**2"),
        ("no links", "no links"),
        ("10:00:00", "10:00:00"),
    ],
)
def test_values_are_literals_or_else_text(text, value):
    assert repr(parse_assignments([f"name={text}"])["name"]) == repr(value)


@pytest.mark.parametrize("device", ["gpu", f"cuda:{torch.cuda.device_count()}"])
def test_a_device_that_is_not_there_ends_in_one_line(device, monkeypatch):
    monkeypatch.setenv("DNC_DEVICE", device)
    with pytest.raises(SystemExit, match=f"^error: DNC_DEVICE={device} .*try cpu$"):
        main(["evaluate", "shortest_path"])


def test_a_budget_too_long_to_train_is_refused_at_once(build):
    with pytest.raises(SystemExit, match=r"^error: budget 'n\*\*3' plans for .* at most 100,000$"):
        main(["train", "shortest_path", "--budget", "n**3"])
    assert not build.exists()


def test_training_works_with_progress_bars_switched_off():
    command = [sys.executable, "-m", "dnc_src", "train", "shortest_path", "--profile", "smoke"]
    done = subprocess.run(command, env=os.environ | {"TQDM_DISABLE": "1"}, capture_output=True, text=True)
    assert "shortest_path_p_n-seed0" in done.stdout, done.stderr


def test_an_older_python_gets_one_line_before_anything_is_installed(tmp_path):
    (older := tmp_path / "python").write_text(
        f'#!/bin/sh\nexec {sys.executable} -c "import sys; sys.version_info = 3, 14; $2"\n'
    )
    older.chmod(0o755)
    (tmp_path / "requirements.txt").touch()
    makefile = os.path.abspath(f"{__file__}/../../Makefile")  # noqa: PTH100
    done = subprocess.run(
        ["make", "-sf", makefile, "test", f"PYTHON={older}"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stderr.startswith("Python 3.15 or later is needed")
    assert not (tmp_path / ".venv").exists()
