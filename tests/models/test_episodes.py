import numpy as np
import pytest
import torch

from dnc_src.models.architecture import Architecture
from dnc_src.models.dnc import DNC
from dnc_src.models.episodes import answer_loss, decode, prompts
from dnc_src.tasks import Problem
from dnc_src.tasks.tokens import ANSWER, DESCRIBE, PLAN, QUERY, Tokens

SHORT = Problem(np.array([[1, 2], [3, 2]]), np.array([1, 3]), np.array([[1, 2], [2, 3]]), 3)
LONG = Problem(np.array([[1, 2], [3, 2], [3, 4]]), np.array([1, 4]), np.array([[1, 2], [2, 3], [3, 4]]), 4)


class Scripted:
    """A network that emits given labels, and notes what it was shown."""

    takes_whole_answers = False

    def __init__(self, *outputs):
        self.outputs, self.shown = list(outputs), []

    def start(self, *_):
        return None

    def advance(self, state, tokens):
        if not tokens.answering.any():
            return None
        self.shown.append(tokens.values[0, 0, :2].tolist())
        return 50.0 * torch.eye(5)[list(self.outputs.pop(0))][None]


def test_phases_and_their_lengths():
    tokens = prompts([SHORT, LONG], np.array([2, 0]))
    assert tokens.lengths.tolist() == [5, 4]
    assert tokens.values[0].tolist() == [[1, 2, DESCRIBE], [3, 2, DESCRIBE], [1, 3, QUERY], [0, 0, PLAN], [0, 0, PLAN]]


def test_loss_is_the_cross_entropy_of_whole_teacher_forced_episodes():
    model, planning = DNC(Architecture(4, 6, 4, 2, 8)), np.array([3, 0])
    expected = 0
    for problem, steps in zip([SHORT, LONG], planning, strict=True):
        shown = [[0, 0, ANSWER], *([a, b, ANSWER] for a, b in problem.answer)]
        tokens = Tokens.of([np.vstack([prompts([problem], steps[None]).values[0], shown])])
        logits = model.advance(model.start(1, tokens.lengths), tokens)
        targets = torch.tensor([*problem.answer.tolist(), [0, 0]])
        expected += torch.nn.functional.cross_entropy(logits.mT, targets, reduction="sum")
    loss = answer_loss(model, [SHORT, LONG], planning, True, 1.0, np.random.default_rng(0))
    torch.testing.assert_close(loss, expected)


@pytest.mark.parametrize(("beta", "shown"), [(1.0, [[1, 2], [2, 3]]), (0.0, [[4, 4], [3, 1]])])
def test_beta_chooses_what_is_fed_back(beta, shown):
    model = Scripted((4, 4), (3, 1), (0, 0))
    answer_loss(model, [SHORT], np.array([1]), True, beta, np.random.default_rng(0))
    assert model.shown == [[0, 0], *shown]


@pytest.mark.parametrize("first", [(1, 2), (2, 1), (3, 2)])
def test_an_unordered_answer_may_start_with_any_edge(first):
    def loss(*outputs):
        model = Scripted(*outputs)
        return answer_loss(model, [SHORT], np.array([0]), False, 1.0, np.random.default_rng(0)), model.shown

    _, (_, fed, remaining) = loss(first, first, first)
    assert loss(first, remaining, (0, 0))[0] < 1e-3
    assert loss(first, fed, (0, 0))[0] > 10  # an edge counts once
    assert loss((0, 0), remaining, (0, 0))[0] > 10


@pytest.mark.parametrize(("last", "ends"), [((0, 0), True), ((0, 3), False), ((3, 4), False)])
def test_an_answer_needs_the_whole_terminator(last, ends):
    model = Scripted((1, 2), (2, 3), last)
    edges, ended = decode(model, None, np.array([2]))
    assert (edges, ended.tolist()) == ([[(1, 2), (2, 3)]], [ends])
    assert model.shown == [[0, 0], [1, 2], [2, 3]]
