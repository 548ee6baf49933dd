"""The sizes of a model, and their limits."""

from dataclasses import dataclass

from dnc_src.errors import require_count, require_number

MAX_CELLS = 5_000  # the link matrix of one episode then takes 100 MB
MAX_LABELS = 2048
SPARE_CELLS = 5  # beyond one for each edge, where the memory grows with the graph


@dataclass(frozen=True)
class Architecture:
    labels: int  # names for nodes
    cells: int  # in training; trained weights run with any number
    width: int  # of a cell
    heads: int  # for reading
    units: int  # of the LSTM or, with tied weights, of each label's LSTM
    forget_bias: float = 1.0  # stored runs leave defaults out, so a default must never change
    write_bias: float = -3.0  # the write gate's start value after the query
    variant: str = ""  # some of the processor's `variants`, joined by commas

    def __post_init__(self) -> None:
        limits = {"labels": MAX_LABELS, "cells": MAX_CELLS, "width": MAX_LABELS, "heads": 16, "units": 4096}
        for name, limit in limits.items():
            require_count(name, getattr(self, name), 1, limit)
        for name in "forget_bias", "write_bias":
            object.__setattr__(self, name, require_number(name, getattr(self, name), -20, 20))
        names = {name.strip() for name in str(self.variant).split(",")} - {""}
        object.__setattr__(self, "variant", ",".join(sorted(names)))

    def has(self, variant: str) -> bool:
        return variant in self.variant.split(",")


def check_memory_settings(cells: int, temperature: float) -> None:
    require_count("cells", cells, 1, MAX_CELLS)
    require_number("temperature", temperature, 0.01, 100)
