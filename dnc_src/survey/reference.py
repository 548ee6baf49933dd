"""Step-supervised references. They are given the graph or the program, and are taught each step of an algorithm."""

from typing import Any, NoReturn

from ..errors import InputError
from ..processor import Processor


class Reference(Processor):
    step_supervised = True

    def start(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError(
            "a step-supervised model runs no episodes: train it with the budget 'learned', and evaluate it"
        )

    advance = start
