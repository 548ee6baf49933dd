import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dnc_src import InputError
from dnc_src.tasks.budget import MAX_STEPS, Budget, parse_budgets


def steps(text, edges=30, nodes=12, seed=0):
    return Budget.parse(text).steps(edges, nodes, np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        0: 0, "0": 0, " 10 ": 10, "n": 30, "n**2": 900, "n // 4": 7, "n/4": 8, "0.1*n": 3, "1e2": 100,
        "ceil(sqrt(n))": 6, "ceil(n*log2(n))": 148, "V*n": 360, "max(n - 50, 2)": 2, "2(n+1)": 62, "|V||E|": 360,
    }.items(),
)  # fmt: skip
def test_values(text, expected):
    assert steps(text) == expected


@pytest.mark.parametrize("spellings", [("2*n", "2n", "2 n", "2 * N", "p = 2|E|"), ("n**2", "n^2", "n²", "(N) ^ 2")])
def test_spellings_name_one_budget(spellings):
    assert {Budget.parse(text).text for text in spellings} == {spellings[0]}


def test_randint_includes_both_ends_and_follows_the_generator():
    assert {steps("n + randint(0, 2)", seed=seed) for seed in range(40)} == {30, 31, 32}
    assert steps("randint(0, 9999)", seed=3) == steps("randint(0, 9999)", seed=3)


@pytest.mark.parametrize(
    ("text", "cause"),
    {
        '__import__("os")': "not allowed", "n.real": "not allowed", "m": "not allowed", "True": "not allowed",
        "9**9**9": "limit", "n**9": "limit", "-1": "negative", "n/0": "zero", "sqrt(-n)": "domain|nonnegative",
        "": "not an expression", "n +": "not an expression", "1+" * 500 + "1": "characters", "ceil()": "argument",
    }.items(),
)  # fmt: skip
def test_bad_budgets_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Budget.parse(text)


def test_lists_split_outside_brackets_and_drop_repeats():
    assert [b.text for b in parse_budgets("10, n + randint(0, 5), 10,")] == ["10", "n+randint(0,5)"]
    assert [b.text for b in parse_budgets(range(2))] == ["0", "1"]


@given(st.lists(st.sampled_from([*"nV0129.+-*/^(), e|", "ceil(", "log2(", "max(", "randint(", "**"]), max_size=8))
def test_any_text_is_a_stable_budget_or_an_input_error(pieces):
    try:
        budget = Budget.parse("".join(pieces))
    except InputError:
        return
    assert Budget.parse(budget.text) == budget
    assert 0 <= steps(budget, 75, 25) <= MAX_STEPS


@pytest.mark.parametrize("typed", ["2,5*n", "1,000", "10, 1,500", "0,5n", "n*2,5", "n/1,5"])
def test_a_comma_that_may_be_within_a_number_is_refused(typed):
    with pytest.raises(InputError, match="one budget or two"):
        parse_budgets(typed)


@pytest.mark.parametrize("typed", ["10,25", "75,200", "10,n", "2, 5*n", "randint(1,500),n"])
def test_other_commas_separate_budgets(typed):
    assert len(parse_budgets(typed)) == 2
