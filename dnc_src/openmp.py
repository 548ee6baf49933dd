"""Imported before torch, whose idle threads otherwise spin on the cores that the fused kernels need."""

import os

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
