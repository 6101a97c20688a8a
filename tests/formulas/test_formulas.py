from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.errors import Invalid
from app.formulas.parsing import parse

NAN = np.nan
TIMES = pd.to_datetime(["2026-01-03 15:00Z", "2026-01-03 16:00Z", "2026-01-05 16:00Z"]).as_unit("ns").asi8
INPUTS = {"A": [1, 2, 4], "B": [0, NAN, -1], "墩 1-左": [7, 8, 9], "D [mm]": [1, 1, 1], 'a"b': [5, 5, 5]}


def values(text):
    inputs = {name: np.array(each, float) for name, each in INPUTS.items()}
    return list(parse(text, "+08:00").evaluate(TIMES, inputs, dict.fromkeys(inputs, (-9, 8)), {}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * A ^ 2 - 8 / 4 / 2", [2, 8, 32]),
        ("-A ** 2 + 2 ^ 3 ^ 2 * A ^ -1", [511, 252, 112]),
        ('"墩 1-左" - [D [mm]] + `A` - "a""b"', [2, 4, NAN]),
        ("raw('墩 1-左')", [7, 8, 9]),
        ("A / B", [NAN, NAN, -4]),
        ("1 / (A / B) + sqrt(A) + B ^ 0", [NAN, NAN, 2.75]),
        ("if(B < 0, A, 10)", [10, NAN, 4]),
        ("IF(A == 2 or not A < 4 and A > 0, 5, B)", [0, 5, 5]),
        ("coalesce(B, A) + if(A > 3, missing, 0)", [0, 2, NAN]),
        ("max(A, B, 3) + mean(A, 3)", [5, NAN, 7.5]),
        ("if(time < 2026-01-04, 0, A)", [0, 2, 4]),
        ("A * (time - '2026-01-03T16:00Z')", [-1 / 24, 0, 8]),
        ("digits(1000 * A)", [1_000, 4_000, 16_000]),
    ],
)
def test_a_formula_means_what_arithmetic_says(text, expected):
    assert values(text) == pytest.approx(expected, nan_ok=True)


def test_a_standard_thermistor_reads_its_rated_temperature():
    # These are the usual coefficients of one that has 3,000 Ω at 25 °C.
    assert values("steinhart_hart(3000 * A, 1.4051e-3, 2.369e-4, 1.019e-7)")[0] == pytest.approx(25, abs=0.1)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("__import__('os').getcwd()", "no such function"),
        ("A.__class__()", "no such function"),
        ("lambda: A", "an operator"),
        ("A; B", "character 2"),
        ("(A + 1", "')' should come"),
        ("A +", "at its end"),
        ("A = 1", "=="),
        ("0 < A < 3", "chained"),
        ("sqrt(A, B)", "number 1, not 2"),
        ("max(A)", "2 or more"),
        ("A * 1e999", "too large"),
        ("A - at(A + 1, 2026-01-01)", "',' should come"),
        ("A - at(A, 2026-13-01)", "ISO 8601"),
        ("A - mean_between(A, 2026-01-02, 2026-01-01)", "end later"),
        ("5", "reads no channel"),
        ("(" * 1_000 + "A" + ")" * 1_000, "nested"),
        ("-" * 3_000 + "A", "nested"),
        ("+".join("A" * 1_000), "terms"),
        ("+".join(f"T{n}" for n in range(33)), "over 32 channels"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused_with_its_cause(text, says):
    with pytest.raises(Invalid) as refused:
        parse(text, "UTC")
    assert says in str(refused.value)


@given(st.lists(st.sampled_from([*"AB1()+-^,<\"[]'.", " if(", " not ", "at(", "2026-01-01"]), max_size=9))
def test_any_text_is_refused_or_gives_a_value_for_each_time(parts):
    with suppress(Invalid):
        formula = parse("A+" + "".join(parts), "UTC")
        inputs = {name: np.ones(3) for name in formula.inputs}
        valid, references = dict.fromkeys(inputs, (0, 2)), dict.fromkeys(formula.references, 1.0)
        assert formula.evaluate(TIMES, inputs, valid, references).shape == (3,)
