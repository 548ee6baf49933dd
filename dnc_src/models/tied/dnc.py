"""The DNC with its weights tied across labels: the model of the book's figures.

Renaming the nodes changes nothing in a graph task, so every label runs the same small LSTM. `as_dnc` writes out the
dense network that this equals.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.models.architecture import MAX_LABELS, Architecture
from dnc_src.models.dnc import DNC
from dnc_src.models.fused.buffers import round_up
from dnc_src.models.memory import split_interface
from dnc_src.models.unroll import Unroll
from dnc_src.tasks.tokens import DESCRIBE, Tokens

from .per_label import PerLabel
from .step import LABEL_BLOCK, SHOWN, Layer

FIRM = 30.0  # before a sigmoid
_CELLS_PER_GAIN = 10  # a read that is spread over the whole memory is small
_OUTPUT_GAIN, _TERMINATOR_GAIN = 6.0, 4.0
_LABELS_PER_SUM = 32  # sums over labels are divided by this


def logits_of(views: Tensor, own: Tensor, terminator: Tensor) -> Tensor:
    """(..., 2, 1 + labels), from views and `output_weights`."""
    return torch.cat([terminator.mT @ views.sum(-1, keepdim=True), own.mT @ views], -1)


def _without_held_weights(network: TiedDNC, state: dict[str, Tensor], prefix: str, _: object) -> None:
    """So that a run with free writes, if it starts from these weights, starts with the same writes."""
    state[f"{prefix}interface"] = state[f"{prefix}interface"] * network.free_interface


class SharedDNC(PerLabel):
    """Labels meet through their mean, so the weights serve only as many as they were trained with."""

    variants: tuple[str, ...] = ("no links",)
    has_links = True  # unless the variant says otherwise
    takes_whole_answers = True

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        if architecture.labels % LABEL_BLOCK or architecture.width != architecture.labels:
            raise InputError(f"with tied weights, labels and width must be the same multiple of {LABEL_BLOCK}")
        super().__init__(architecture, links=self.has_links and not architecture.has("no links"))
        heads = architecture.heads
        self.output = nn.Parameter(torch.randn(self.view, 4) * 0.5 / self.view**0.5)  # two labels, two terminators
        self.gains[2:SHOWN] = self.gains[SHOWN + heads : SHOWN + 2 * heads] = 0  # it sees only what a DNC sees
        self.gains[SHOWN : SHOWN + heads] = architecture.cells / _CELLS_PER_GAIN
        self.start_by_storing_edges(1.0)

    def matrices(self) -> tuple[Tensor, Tensor]:
        """The weights of the gates and of the interface, with their start values."""
        return self.gates_with_forget_bias(), self.interface + self.start_interface

    def layers(self) -> tuple[Layer, Layer]:
        shape, (gates, interface) = self.architecture, self.matrices()
        return self.as_layer(gates, 4 * shape.units, 1.0), self.as_layer(interface, shape.heads + 3, 1.0)

    @property
    def terminator_gain(self) -> float:
        return _TERMINATOR_GAIN / self.architecture.labels

    def output_weights(self) -> tuple[Tensor, Tensor]:
        """From a label's view to its two scores, and to its terms in the terminator's."""
        own, terminator = (self.output * self.gains * _OUTPUT_GAIN).chunk(2, 1)
        return own, terminator * self.terminator_gain

    def logits(self, views: Tensor) -> Tensor:
        return logits_of(views, *self.output_weights())

    def advance(self, state: Unroll, tokens: Tokens) -> Tensor:
        self.check_tokens(tokens)
        if not len(views := state.advance(tokens.values, tokens)[:, : self.view]):  # a trace has many such calls
            return views.new_empty(0, 2, self.architecture.labels + 1)
        return self.logits(views)[..., : self.architecture.labels + 1]

    @torch.no_grad()
    def as_dnc(self) -> DNC:
        """The dense DNC that computes the same, with `units` LSTM units for every label."""
        shape, labels = self.architecture, self.architecture.labels

        def for_every_label(weights: Tensor, outputs: int) -> Tensor:
            return torch.cat([weights[:, :outputs].repeat_interleave(labels, 1), weights[:, outputs:]], 1)

        def dense(layer: Layer) -> tuple[Tensor, Tensor]:
            shared = for_every_label(layer.shared, layer.own.shape[1])
            own = torch.kron(layer.own.contiguous(), torch.eye(labels).to(shared))
            summary = shared[: self.view].repeat_interleave(labels, 0) / labels
            return F.pad(own, (0, shared.shape[1] - own.shape[1])) + summary, shared[self.view :]

        def named(layer: str, matrix: Tensor) -> dict[str, Tensor]:
            shown, _, reads, _, hidden = matrix.split(
                [labels * n for n in (2, 2, shape.heads, shape.heads, shape.units)]
            )
            return {f"labels_to_{layer}": shown / labels**0.5, f"features_to_{layer}": torch.cat([hidden, reads])}

        own, terminator = self.output_weights()
        scores = torch.kron(own.contiguous(), torch.eye(labels).to(own)).unflatten(1, (2, labels))
        output = torch.cat([terminator.repeat_interleave(labels, 0)[..., None], scores], 2).flatten(1)
        weights = named("output", output * 4 / labels**0.5)
        for layer, (matrix, bias) in zip(("gates", "interface"), map(dense, self.layers()), strict=True):
            weights |= named(layer, matrix) | {f"{layer}_bias": bias}
        network = DNC(replace(shape, units=shape.units * labels, variant=""))
        network.load_state_dict(weights)
        return network


class TiedDNC(SharedDNC):
    """A label that is never shown keeps an all-zero view, so the same weights serve any number of labels."""

    variants: tuple[str, ...] = "no links", "fixed writes"
    terminator_gain = _TERMINATOR_GAIN / _LABELS_PER_SUM
    free_interface: Tensor  # 0 for each weight that is held at its start value

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, seed)
        self.most_labels = MAX_LABELS
        self.register_buffer("free_interface", torch.ones_like(self.interface), persistent=False)
        if architecture.has("fixed writes"):
            self._fix_the_writes()

    def _fix_the_writes(self) -> None:
        """Each edge goes into a new cell, and nothing else is ever written."""
        free, (_, bias) = split_interface(self.free_interface, self.architecture.heads, 1), self.start_values()
        for name in set(free._fields) - {"read_keys", "read_strengths", "read_modes"}:
            getattr(free, name).zero_()
        bias.allocation_gate.fill_(FIRM)
        bias.free_gates.fill_(-FIRM)
        bias.write_gate.fill_(-FIRM)[DESCRIBE] = FIRM
        self.register_state_dict_post_hook(_without_held_weights)

    def matrices(self) -> tuple[Tensor, Tensor]:
        return self.gates_with_forget_bias(), self.interface * self.free_interface + self.start_interface

    def layers(self) -> tuple[Layer, Layer]:
        units, heads = self.architecture.units, self.architecture.heads
        candidates, keys, write_vector = slice(3 * units, 4 * units), slice(heads + 1), slice(heads + 2, heads + 3)
        gates, interface = super().layers()
        return self._label_free(gates, candidates), self._label_free(interface, keys, write_vector)

    @property
    def summary_gain(self) -> float:
        """It turns the mean over labels into a sum."""
        return round_up(self.architecture.labels, LABEL_BLOCK) / _LABELS_PER_SUM

    def _label_free(self, layer: Layer, *silent: slice) -> Layer:
        """Neither the summary nor a bias reaches the `silent` outputs."""
        scale = torch.ones_like(layer.shared)
        scale[: self.view] = self.summary_gain
        for outputs in silent:
            scale[:, outputs] = 0
        return Layer(layer.own, layer.shared * scale)
