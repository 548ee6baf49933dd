"""Which device does a piece of work, and how arrays get there. A GPU is used only where it has proved faster."""

import functools
import hashlib
import os
import time
from collections.abc import Callable
from warnings import warn

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor

from dnc_src.errors import InputError
from dnc_src.paths import write_atomically

CPU = torch.device("cpu")
_CLEAR_LEAD = 1.25  # times as fast; short timings are noisy, and the CPU has more memory

Trial = Callable[[torch.device], Callable[[], object]]  # prepares some work on a device


def _fault(name: str) -> str:
    """Why torch cannot compute there. A card that is too old for torch's kernels can still hold a tensor."""
    try:
        torch.ones(2, 2, device=name).square().sum().item()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises each, by device
        return str(error).partition("\n")[0][:120]
    return ""


def forced_device() -> torch.device | None:
    if not (name := os.environ.get("DNC_DEVICE")):
        return None
    if cause := _fault(name):
        raise InputError(f"DNC_DEVICE={name} is no device that torch can use here ({cause}); try cpu")
    return torch.device(name)


@functools.cache
def _working_card() -> torch.device | None:
    if not torch.cuda.is_available():
        return None
    if cause := _fault("cuda"):
        warn(f"the GPU is left unused, since torch cannot compute on it: {cause}", stacklevel=2)
        return None
    return torch.device("cuda", torch.cuda.current_device())


def card() -> torch.device | None:
    """The GPU that may be used."""
    device = forced_device() or _working_card()
    return device if device and device.type == "cuda" else None


def seconds_of(work: Callable[[], object]) -> float:
    """Of a second go, since the first loads kernels. The work must wait for its own result."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def card_is_faster(kind: str, speedup: Callable[[torch.device], float]) -> bool:
    """Whether the card does this kind of work clearly faster than the CPU. The answer is kept in the user's cache."""
    if (device := card()) is None or forced_device():
        return device is not None
    machine = torch.cuda.get_device_name(device), torch.get_num_threads(), torch.__version__
    memo = user_cache_path("dnc_src") / "speedups" / hashlib.sha256(repr((kind, machine)).encode()).hexdigest()[:16]
    if not memo.exists():
        try:
            write_atomically(memo, f"{speedup(device)}".encode())
        except RuntimeError as error:  # too little free memory, or no compiler for this card
            warn(f"the CPU does this work, since the GPU failed at it: {str(error).splitlines()[0]}", stacklevel=2)
            return False
    return float(memo.read_bytes()) > _CLEAR_LEAD


def faster_device(kind: str, trial: Trial) -> torch.device:
    faster = card_is_faster(kind, lambda device: seconds_of(trial(CPU)) / seconds_of(trial(device)))
    return forced_device() or (faster and card()) or CPU


def to_device(array: np.ndarray, like: Tensor) -> Tensor:
    """Copy an array to a tensor's device, without waiting for the device's queue."""
    return torch.from_numpy(np.ascontiguousarray(array)).to(like.device, non_blocking=True)
