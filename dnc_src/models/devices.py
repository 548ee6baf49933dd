"""Which device models run on, and how arrays get there."""

import os

import numpy as np
import torch
from torch import Tensor

from dnc_src.errors import InputError


def default_device() -> torch.device:
    name = os.environ.get("DNC_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises each, by device
        cause = str(error).partition("\n")[0][:120]
        raise InputError(f"DNC_DEVICE={name} is no device that torch can use here ({cause}); try cpu") from None
    return torch.device(name)


def to_device(array: np.ndarray, like: Tensor) -> Tensor:
    """Copy an array to a tensor's device, without waiting for the device's queue."""
    return torch.from_numpy(np.ascontiguousarray(array)).to(like.device, non_blocking=True)
